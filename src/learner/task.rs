//! From scores to a loss and a direction, for each task.

use super::{Rule, Setting};
use crate::data::{Example, Examples, Task};
use crate::math::{Lanes, snap};

/// How a prediction fared.
#[derive(Clone, Copy)]
pub(crate) struct Verdict<V: Lanes> {
    /// f, or f_r − f_s.
    pub score: V,
    pub loss: V,
    /// ℓ ≥ θ.
    pub significant: V::Mask,
    pub mistake: V::Mask,
    pub tie: V::Mask,
    /// Breaking a tie towards the lower label would give the correct prediction.
    pub wins_ties: V::Mask,
    /// The label is the positive class of a binary task, or the second class of a cost-sensitive task.
    pub positive: V::Mask,
    /// |y − f| for regression, ρ(y, ŷ) for a cost-sensitive task.
    pub error: V,
    /// ±1. With a single score, the update's direction is this sign times x.
    pub sign: V,
    /// With relevant and irrelevant options, s: the prediction in a round that is a mistake.
    pub rival: V,
}

impl<V: Lanes> Verdict<V> {
    /// y f, or f_r − f_s.
    #[inline(always)]
    pub fn margin(&self) -> V {
        self.sign * self.score
    }

    /// In training every tie is a mistake, as the theorems require. On held-out rows a tie goes to the lower label.
    #[inline(always)]
    pub fn under(self, rule: Rule) -> Self {
        if rule == Rule::Evaluate {
            Self { mistake: self.mistake & !(self.tie & self.wins_ties), ..self }
        } else {
            self
        }
    }
}

/// No loss, no mistake and no update.
#[inline(always)]
fn blank<V: Lanes>(like: V) -> Verdict<V> {
    let (zero, none) = (like.like(0.0), like.nowhere());
    Verdict {
        score: zero,
        wins_ties: none,
        loss: zero,
        significant: none,
        mistake: none,
        tie: none,
        positive: none,
        error: zero,
        sign: like.like(1.0),
        rival: zero,
    }
}

/// ℓ = max(0, 1 − margin). Testing θ on the margin avoids the rounding of ℓ.
#[inline(always)]
fn hinge<V: Lanes>(margin: V, theta: V) -> Verdict<V> {
    let (zero, one) = (margin.like(0.0), margin.like(1.0));
    Verdict {
        loss: zero.max(one - margin),
        significant: margin.le(one - theta),
        mistake: margin.le(zero),
        tie: margin.eq(zero),
        ..blank(margin)
    }
}

/// ℓ = max(0, 1 − y f)
#[inline(always)]
pub(crate) fn binary<V: Lanes>(f: V, y: V) -> Verdict<V> {
    Verdict {
        score: f,
        positive: y.is_positive(),
        wins_ties: !y.is_positive(),
        sign: y,
        ..hinge(y * f, f.like(1.0))
    }
}

/// ℓ = max(0, |y − f| − ε)
#[inline(always)]
pub(crate) fn regression<V: Lanes>(f: V, y: V, epsilon: V) -> Verdict<V> {
    let error = snap((y - f).abs());
    let loss = f.like(0.0).max(error - epsilon);
    let significant = loss.ge(epsilon);
    Verdict {
        score: f,
        loss,
        significant,
        mistake: significant,
        error,
        sign: V::select(y.lt(f), f.like(-1.0), f.like(1.0)),
        ..blank(f)
    }
}

/// Binary classification or regression.
#[inline(always)]
pub(crate) fn one_score<V: Lanes>(task: Task, f: V, y: V, setting: &Setting<V>) -> Verdict<V> {
    if task == Task::Binary { binary(f, y) } else { regression(f, y, setting.theta) }
}

/// Judges an example with several options for `N` vectors of streams, given each option's `score`.
#[inline(always)]
pub(crate) fn contest<V: Lanes, const N: usize>(
    task: Task,
    data: &Examples,
    example: &Example,
    settings: &[Setting<V>; N],
    score: impl Fn(usize) -> [V; N],
) -> ([Contest<V>; N], [Verdict<V>; N]) {
    let options = if data.problem.candidates { example.rows } else { data.outputs as u32 };
    let like = settings[0].theta;
    let (mut contests, mut verdicts) = ([Contest::new(like.token()); N], [blank(like); N]);
    if task == Task::CostSensitive {
        for (option, &cost) in data.costs_of(example).iter().enumerate() {
            let f = score(option);
            for at in 0..N {
                contests[at].enter_costed(
                    option,
                    f[at],
                    [like.like(cost.rho), like.like(cost.root)],
                    &settings[at],
                );
            }
        }
        for at in 0..N {
            verdicts[at] = contests[at].costed(&settings[at]);
        }
    } else if (1..options).contains(&example.marks) {
        let mut relevant = data.relevant_of(example).iter().peekable();
        for option in 0..options {
            let (is_relevant, f) = (relevant.next_if_eq(&&option).is_some(), score(option as usize));
            for at in 0..N {
                contests[at].enter_ranked(option as usize, f[at], is_relevant);
            }
        }
        for at in 0..N {
            verdicts[at] = contests[at].ranked(&settings[at]);
        }
    }
    (contests, verdicts)
}

/// Like [`contest`], for one vector of streams that each have an example of their own.
///
/// `marks` has each option's ρ and √ρ or, without costs, 1 where the option is relevant.
#[inline(always)]
pub(crate) fn contest_apart<V: Lanes>(
    task: Task,
    scores: &[V],
    marks: &[[V; 2]],
    setting: &Setting<V>,
) -> (Contest<V>, Verdict<V>) {
    let (mut contest, most) = (Contest::new(setting.theta.token()), setting.theta.like(f32::MAX));
    if task == Task::CostSensitive {
        for (option, (&f, &cost)) in scores.iter().zip(marks).enumerate() {
            contest.enter_costed(option, f, cost, setting);
        }
        return (contest, contest.costed(setting));
    }
    for (option, (&f, [mark, _])) in scores.iter().zip(marks).enumerate() {
        contest.enter_ranked(option, V::select(mark.is_positive(), f, most), true);
        contest.enter_ranked(option, V::select(mark.is_positive(), -most, f), false);
    }
    // An example with no relevant option, or with no other, has no loss and moves nothing.
    let is_contested = contest.f_r.lt(most) & contest.f_s.gt(-most);
    (contest.r, contest.s) = (contest.r.keep(is_contested), contest.s.keep(is_contested));
    (contest.f_r, contest.f_s) = (V::select(is_contested, contest.f_r, most), contest.f_s.keep(is_contested));
    let verdict = contest.ranked(setting);
    (contest, Verdict { score: verdict.score.keep(is_contested), ..verdict })
}

/// Finds the option r to raise and the option s to lower. Options enter in ascending order, so ties go to the lowest.
#[derive(Clone, Copy)]
pub(crate) struct Contest<V> {
    /// Option numbers are integers, which f32 holds exactly.
    pub r: V,
    pub s: V,
    pub f_r: V,
    f_s: V,
    /// The value that s maximises (f, or f + √ρ), and the √ρ of s.
    s_key: V,
    s_root: V,
    /// The score and cost of the prediction.
    top: V,
    top_rho: V,
}

impl<V: Lanes> Contest<V> {
    #[inline(always)]
    fn new(token: V::Token) -> Self {
        let (zero, most) = (V::splat(token, 0.0), V::splat(token, f32::MAX));
        Self {
            r: zero,
            s: zero,
            f_r: most,
            f_s: -most,
            s_key: -most,
            s_root: zero,
            top: -most,
            top_rho: zero,
        }
    }

    /// r is the lowest-scored relevant option, s the highest-scored irrelevant one.
    #[inline(always)]
    fn enter_ranked(&mut self, option: usize, f: V, is_relevant: bool) {
        let option = f.like(option as f32);
        if is_relevant {
            let lower = f.lt(self.f_r);
            (self.r, self.f_r) = (V::select(lower, option, self.r), V::select(lower, f, self.f_r));
        } else {
            let higher = f.gt(self.f_s);
            (self.s, self.f_s) = (V::select(higher, option, self.s), V::select(higher, f, self.f_s));
        }
    }

    /// ℓ = max(0, 1 − (f_r − f_s)), given that some option is relevant and some is not.
    #[inline(always)]
    fn ranked(&self, setting: &Setting<V>) -> Verdict<V> {
        let score = self.f_r - self.f_s;
        Verdict { score, rival: self.s, wins_ties: self.r.lt(self.s), ..hinge(score, setting.theta) }
    }

    /// r is the true option; s is the prediction, or has the largest f + √ρ.
    #[inline(always)]
    fn enter_costed(&mut self, option: usize, f: V, [rho, root]: [V; 2], setting: &Setting<V>) {
        let (option, is_true) = (f.like(option as f32), rho.eq(f.like(0.0)));
        (self.r, self.f_r) = (V::select(is_true, option, self.r), V::select(is_true, f, self.f_r));
        let leads = f.gt(self.top);
        (self.top, self.top_rho) = (V::select(leads, f, self.top), V::select(leads, rho, self.top_rho));
        let key = f + setting.max_loss * root;
        let higher = key.gt(self.s_key);
        (self.s, self.f_s) = (V::select(higher, option, self.s), V::select(higher, f, self.f_s));
        (self.s_key, self.s_root) =
            (V::select(higher, key, self.s_key), V::select(higher, root, self.s_root));
    }

    /// ℓ = f_s − f_y + √ρ(y, s)
    #[inline(always)]
    fn costed(&self, setting: &Setting<V>) -> Verdict<V> {
        let loss = self.top.like(0.0).max((self.f_s - self.f_r) + self.s_root);
        let mistake = self.top_rho.is_positive();
        Verdict {
            score: self.f_r - self.f_s,
            loss,
            significant: loss.ge(setting.theta),
            mistake,
            positive: self.r.eq(loss.like(1.0)),
            error: self.top_rho,
            ..blank(loss)
        }
    }
}
