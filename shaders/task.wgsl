// From scores to a loss and a direction, for each task; `src/learner/task.rs` is the twin.
//import data
//import portable
//import setting

const HAS_CONTEST = TASK != BINARY && TASK != REGRESSION;

fn rule() -> u32 {
    return select(RULE, request.rule, REPRESENTATION != WEIGHTS && RULE == PA);
}

struct Verdict {
    loss: f32, significant: bool, mistake: bool, tie: bool, positive: bool, error: f32, sign: f32,
    // For regression, the prediction.
    margin: f32,
    // The round's example weight h, or 0 where there is nothing to learn.
    weight: f32,
}

// The rule's own parameter, adjusted for the round's example weight.
fn shape_for(verdict: Verdict) -> f32 {
    if WEIGHTED && rule() == GENERAL {
        return min(mul(setting.shape, verdict.weight), 1.0);
    } else if WEIGHTED && (rule() == PA2 || RULE == AROW || RULE == FULL_AROW) {
        return div(setting.shape, max(verdict.weight, LEAST_VALUE));
    }
    return select(setting.shape, mul(setting.shape, verdict.weight), WEIGHTED);
}

// The index of the counter for a held-out prediction. Each class has one counter for right and one for wrong predictions.
fn prediction_at(verdict: Verdict, contest: Contest) -> u32 {
    return select(2u * contest.r, 2u * contest.s + 1u, verdict.mistake);
}

fn blank() -> Verdict {
    return Verdict(0.0, false, false, false, false, 0.0, 1.0, 0.0, 0.0);
}

fn hinge(margin: f32, theta: f32) -> Verdict {
    let one = pin(1.0);
    return Verdict(max(0.0, sub(one, margin)), margin <= sub(one, theta), margin <= 0.0, margin == 0.0, false, 0.0, 1.0, margin, 1.0);
}

fn binary(f: f32, y: f32) -> Verdict {
    var verdict = hinge(mul(y, f), 1.0);
    verdict.significant = verdict.mistake;
    verdict.positive = y > 0.0;
    verdict.sign = y;
    return verdict;
}

fn regression(f: f32, y: f32, epsilon: f32) -> Verdict {
    let error = snap(abs(sub(y, f)));
    let loss = max(0.0, sub(error, epsilon));
    return Verdict(loss, loss >= epsilon, loss >= epsilon, false, false, error, select(1.0, -1.0, y < f), f, 1.0);
}

struct Contest {
    r: u32, s: u32, f_r: f32, f_s: f32, s_key: f32, s_root: f32, top: f32, top_rho: f32,
    // Relevant options met so far.
    relevant: u32,
}

const BEYOND_ANY_SCORE = 0x1p127f;

fn new_contest() -> Contest {
    return Contest(0u, 0u, BEYOND_ANY_SCORE, -BEYOND_ANY_SCORE, -BEYOND_ANY_SCORE, 0.0, -BEYOND_ANY_SCORE, 0.0, 0u);
}

fn enter_ranked(before: Contest, option: u32, f: f32, example: Example) -> Contest {
    var contest = before;
    if contest.relevant < example.marks && marks[example.first_mark + contest.relevant] == option {
        contest.relevant++;
        if f < contest.f_r {
            contest.r = option;
            contest.f_r = f;
        }
    } else if f > contest.f_s {
        contest.s = option;
        contest.f_s = f;
    }
    return contest;
}

fn enter_costed(before: Contest, option: u32, f: f32, cost: Cost) -> Contest {
    var contest = before;
    if cost.rho == 0.0 {
        contest.r = option;
        contest.f_r = f;
    }
    if f > contest.top {
        contest.top = f;
        contest.top_rho = cost.rho;
    }
    let key = add(f, mul(setting.max_loss, cost.root));
    if key > contest.s_key {
        contest.s = option;
        contest.f_s = f;
        contest.s_key = key;
        contest.s_root = cost.root;
    }
    return contest;
}

fn enter(contest: Contest, option: u32, f: f32, example: Example) -> Contest {
    if TASK == COST_SENSITIVE {
        return enter_costed(contest, option, f, cost_of(example, option));
    }
    return enter_ranked(contest, option, f, example);
}

// `f` is the score of a task that has just one.
fn judge(example: Example, options: u32, f: f32, contest: Contest) -> Verdict {
    var verdict = judge_online(example, options, f, contest);
    if WEIGHTED {
        let weight = select(example.weight, mul(example.weight, setting.positive_weight), TASK == BINARY && verdict.positive);
        verdict.weight = keep(weight, verdict.weight > 0.0);
    }
    if rule() == EVALUATE && verdict.tie {
        verdict.mistake = select(verdict.positive, contest.r > contest.s, HAS_CONTEST);
    }
    return verdict;
}

fn judge_online(example: Example, options: u32, f: f32, contest: Contest) -> Verdict {
    if TASK == BINARY {
        return binary(f, example.y);
    } else if TASK == REGRESSION {
        return regression(f, example.y, setting.theta);
    } else if TASK == COST_SENSITIVE {
        let loss = max(0.0, add(sub(contest.f_s, contest.f_r), contest.s_root));
        let margin = sub(contest.f_r, contest.f_s);
        return Verdict(loss, loss >= setting.theta, contest.top_rho > 0.0, false, contest.r == 1u, contest.top_rho, 1.0, margin, 1.0);
    } else if (example.marks == 0u) | (example.marks == options) {
        return blank();
    }
    return hinge(sub(contest.f_r, contest.f_s), setting.theta);
}
