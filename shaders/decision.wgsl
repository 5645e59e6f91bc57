// What a round does to the support set of a kernel learner; `src/learner/decision.rs` is the twin.
//import budget
//import projection
//import round

// `spread` is the direction of a rule with variances.
struct Encounter { verdict: Verdict, f: f32, own: f32, has_features: bool, p: f32, classes_differ: bool, spread: Direction }
struct Change { step: f32, joins: u32, delta: f32 }

fn visible(own: f32, has_features: bool) -> f32 {
    return select(own, LEAST_VALUE, has_features && own == 0.0);
}

fn decide(seen: Encounter) -> Change {
    let verdict = seen.verdict;
    let is_faint = seen.has_features && seen.own == 0.0;
    let learns = rule() != EVALUATE && (!WEIGHTED || verdict.weight > 0.0);
    stop(learns && is_faint && tally.support > 0u && seen.f == 0.0 && verdict.loss > 0.0, UNDERFLOW);
    stop(seen.own >= MOST_KERNEL, OVERFLOW);

    let own = visible(seen.own, seen.has_features);
    let inverse = keep(div(1.0, max(own, LEAST_VALUE)), own > 0.0);
    var direction = Direction(own, inverse, min(root(own), LEAST_VALUE / LEAST_COEFFICIENT));
    if HAS_VARIANCES {
        direction = seen.spread;
    } else if HAS_CONTEST {
        direction = between_classes(direction, seen.classes_differ);
    }
    var chosen = choose_step(verdict, direction, tally.rounds + 1u);

    // A dictionary has taken its rows before the round.
    let is_full = tally.support >= maintenance.budget || IS_SHARED;
    var placement = Placement(true, 0.0, false);
    if PROJECTS {
        placement = place(verdict, seen.p, own, is_full, &chosen);
    } else if REPRESENTATION != EXPANSION {
        chosen.tau = rival_step(mul(verdict.sign, seen.f), own, is_full);
        chosen.is_due = chosen.tau > 0.0 && (REPRESENTATION != SILK || (verdict.mistake && maintenance.margin >= 1.0));
    }
    let grows = placement.joins && moves(direction, chosen.tau) && !is_full;
    stop(grows && tally.support >= maintenance.max_support, MAX_SUPPORT);

    let tau = settle(verdict, chosen, direction);
    tally.support += u32(tau > 0.0 && grows);
    tally.floor_decisions += u32(tau > 0.0 && placement.floor_decided);
    return Change(mul(verdict.sign, tau), u32(tau > 0.0 && placement.joins), placement.delta);
}
