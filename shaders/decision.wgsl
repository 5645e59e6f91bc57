// What a round does to the support set of a kernel learner; `src/learner/decision.rs` is the twin.
//import budget
//import kernel
//import projection
//import round

// A round's row in the kernel's space. A dictionary computes this once for all its streams.
struct Geometry {
    // `q` is k(x, x).
    direction: Direction,
    // k(x, x) is too small for the arithmetic.
    is_faint: bool,
    // For a projection: the squared norm of the row's projection, and its distance from the span.
    p: f32,
    delta: f32,
}

// `spread` is the direction of a rule with variances.
struct RoundInputs { verdict: Verdict, f: f32, row: Geometry, classes_differ: bool, spread: Direction }
struct Change { step: f32, joins: u32 }

// For a row with ‖x‖² = `q`, which is not projected yet.
fn geometry_of(kernel: Kernel, q: f32) -> Geometry {
    let value = own_value(kernel, q);
    let is_faint = q > 0.0 && value == 0.0;
    let own = select(value, LEAST_VALUE, is_faint);
    let inverse = keep(div(1.0, max(own, LEAST_VALUE)), own > 0.0);
    return Geometry(Direction(own, inverse, min(root(own), LEAST_VALUE / LEAST_COEFFICIENT)), is_faint, 0.0, 0.0);
}

fn projected(row: Geometry, p: f32) -> Geometry {
    return Geometry(row.direction, row.is_faint, p, root(max(sub(row.direction.q, p), 0.0)));
}

fn decide(seen: RoundInputs) -> Change {
    let verdict = seen.verdict;
    let own = seen.row.direction.q;
    let learns = rule() != EVALUATE && (!WEIGHTED || verdict.weight > 0.0);
    stop(learns && seen.row.is_faint && tally.support > 0u && seen.f == 0.0 && verdict.loss > 0.0, UNDERFLOW);
    stop(own >= MOST_KERNEL, OVERFLOW);

    var direction = seen.row.direction;
    if HAS_VARIANCES {
        direction = seen.spread;
    } else if HAS_CONTEST {
        direction = between_classes(direction, seen.classes_differ);
    }
    var chosen = choose_step(verdict, direction, seen.row.delta);

    // A dictionary adds its rows before the round.
    let is_full = tally.support >= maintenance.budget || IS_SHARED;
    var placement = Placement(true, false);
    if PROJECTS {
        // A row that has just joined a dictionary is in its span.
        placement = place(verdict, seen.row.p, keep(seen.row.delta, seen.row.p < own), own, is_full, &chosen);
    } else if REPRESENTATION != EXPANSION && !IS_SHARED {
        chosen.tau = budget_step(mul(verdict.sign, seen.f), own, is_full);
        chosen.is_due = chosen.tau > 0.0 && (REPRESENTATION != SILK || (verdict.mistake && maintenance.margin >= 1.0));
    }
    let grows = placement.joins && moves(direction, chosen.tau) && !is_full;
    stop(grows && tally.support >= maintenance.max_support, MAX_SUPPORT);

    let tau = settle(verdict, chosen, direction);
    tally.support += u32(tau > 0.0 && grows);
    tally.floor_decisions += u32(tau > 0.0 && placement.floor_decided);
    return Change(mul(verdict.sign, tau), u32(tau > 0.0 && placement.joins));
}
