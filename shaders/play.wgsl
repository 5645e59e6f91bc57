// The first thread's work on one round of a block.
//import decision
//import sheet

fn play_round() {
    let example = examples[recent_example(cursor.next)];
    if cursor.option == 0u {
        cursor.contest = new_contest();
    }
    if HAS_CONTEST {
        let end = afford(cursor.option, request.outputs);
        var contest = cursor.contest;
        for (var option = cursor.option; option < end; option++) {
            contest = enter(contest, option, score_of(option), example);
        }
        cursor.contest = contest;
        cursor.option = end % request.outputs;
        if end < request.outputs {
            return;
        }
    }
    let f = score_of(cursor.contest.r);
    let verdict = judge(example, request.outputs, f, cursor.contest);
    var row = geometry_of(kernel, rows[example.first_row].q);
    if PROJECTS {
        row = projected(row, load(score_at(request.outputs, cursor.next)));
    }
    let differ = cursor.contest.r != cursor.contest.s;
    let change = decide(RoundInputs(verdict, f, row, differ, Direction()));
    if tally.status != OK {
        return;
    }
    if TASK == MULTICLASS && REPRESENTATION == EXPANSION && !AVERAGES && rule() == EVALUATE {
        let count = places.totals + prediction_at(verdict, cursor.contest);
        store(count, add(load(count), pin(1.0)));
    }
    if REPRESENTATION == FORGETRON {
        slack = add(slack, keep(ALLOWANCE, verdict.mistake));
    }
    cursor.column = cursor.next;
    cursor.next++;
    cursor.step = change.step;
    cursor.joins = change.joins;
    cursor.delta = row.delta;
    cursor.row = cursor.rows;
    cursor.measured = cursor.rows;
    cursor.scored = select(cursor.rows, 0u, PROJECTS || DECAYS);
    cursor.is_pair = 1u;
    if change.step != 0.0 || AVERAGES || replaces() || DECAYS || REPRESENTATION == TIGHTER_BUDGET {
        cursor.phase = ACCUMULATE;
    }
}
