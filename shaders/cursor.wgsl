// The position of a kernel stream's scan. All zeros means the start of a round that needs a new block.
//import projection

// The phases of the scan, in sequence. `passes.wgsl` says what each runs.
const ROUND = 0u;
const ACCUMULATE = 1u;
const OBSERVE = 2u;
const MOST_USED = 3u;
const PROJECT = 4u;
const JOIN = 5u;
const ENROL = 6u;
// These phases run only when the support set is over budget.
const MARGINS = 7u;
const COPY = 8u;
const SUBSTITUTE = 9u;
const KEYS = 10u;
const LEAST = 11u;
const SHRINK = 12u;
const RETIRE = 13u;
const MOVE = 14u;
const ROTATE = 15u;
const SHIFT = 16u;
// These phases bring the later columns up to date.
const SOLVE = 17u;
const MEASURE = 18u;
const SCORE = 19u;
// These phases start a block.
const OPEN = 20u;
const AWAIT = 21u;

struct Cursor {
    phase: u32,
    // The group of items that the phase has reached, and the depth within it.
    group: u32,
    depth: u32,
    // The row that a repeated phase is at.
    row: u32,
    // The block's first round, the rounds before it that the tile covers, and its number of columns.
    start: u32,
    history: u32,
    columns: u32,
    // The column of the latest round, and of the next.
    column: u32,
    next: u32,
    // The number of rows in the support set, and how many of them are already included in p and in the scores.
    rows: u32,
    measured: u32,
    scored: u32,
    // Set if only the two updated outputs, `contest.r` and `contest.s`, need new scores.
    is_pair: u32,
    option: u32,
    contest: Contest,
    step: f32,
    joins: u32,
    delta: f32,
    // A joining row's usage, or the Forgetron's φ.
    figure: f32,
    victim: u32,
    rotation: Rotation,
    // One more than the last `request.until` that this stream was counted as finished for.
    reported: u32,
}
