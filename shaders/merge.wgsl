// Walks two sparse rows together, in ascending order of features.
//import data

const PAST_ALL_FEATURES = 0xffffffffu;

// Ranges of entries that are still to come.
struct Merge { a: u32, a_end: u32, b: u32, b_end: u32 }
// A row that lacks the feature gives 0.
struct Pair { feature: u32, a: f32, b: f32 }

fn has_more(merge: Merge) -> bool {
    return merge.a < merge.a_end || merge.b < merge.b_end;
}

fn entry_before(at: u32, end: u32) -> Entry {
    if at < end {
        return entry_at(at);
    }
    return Entry(PAST_ALL_FEATURES, 0.0);
}

fn next_pair(merge: ptr<function, Merge>) -> Pair {
    let a = entry_before((*merge).a, (*merge).a_end);
    let b = entry_before((*merge).b, (*merge).b_end);
    let feature = min(a.feature, b.feature);
    (*merge).a += u32(a.feature == feature);
    (*merge).b += u32(b.feature == feature);
    return Pair(feature, select(0.0, a.value, a.feature == feature), select(0.0, b.value, b.feature == feature));
}
