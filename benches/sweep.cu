// The `general` rule on one-hot rows, written for one data set: a stream a thread, with its weights in shared memory.
// It counts mistakes and sums the loss, and has none of streamsweep's guards against overflow.
//
// The host defines THREADS, FEATURES and ENTRIES.

// Each entry is its feature times THREADS. The label is a float.
struct __align__(16) Row {
    int entries[ENTRIES];
    float y;
};

extern "C" __global__ void __launch_bounds__(THREADS)
sweep(const Row* __restrict__ rows, int rounds, const float* __restrict__ gamma1s, int settings, float kappa,
      float blend, unsigned* mistakes_out, float* loss_out) {
    __shared__ float all_weights[FEATURES * THREADS];
    const int setting = blockIdx.x * THREADS + threadIdx.x;
    if (setting >= settings) return;
    float* weights = all_weights + threadIdx.x;
    for (int feature = 0; feature < FEATURES; feature++) weights[feature * THREADS] = 0.0f;

    // Each order has rows of its own, and one more to fetch ahead.
    rows += blockIdx.y * (rounds + 1);
    const float gamma1 = gamma1s[setting];
    unsigned mistakes = 0;
    float total = 0.0f;
    Row next = rows[0];
#pragma unroll 2
    for (int round = 0; round < rounds; round++) {
        const Row row = next;
        next = rows[round + 1];
        float held[ENTRIES], f = 0.0f;
#pragma unroll
        for (int at = 0; at < ENTRIES; at++) f += held[at] = weights[row.entries[at]];
        const float margin = row.y * f;
        const float loss = fmaxf(0.0f, 1.0f - margin);
        const float upper = gamma1 * loss * (1.0f / ENTRIES);
        const float lower = margin <= 0.0f ? fminf(kappa, upper) : 0.0f;
        const float step = row.y * (lower + blend * (upper - lower));
        mistakes += margin <= 0.0f;
        total += loss;
        if (loss > 0.0f) {
#pragma unroll
            for (int at = 0; at < ENTRIES; at++) weights[row.entries[at]] = held[at] + step;
        }
    }
    mistakes_out[blockIdx.y * settings + setting] = mistakes;
    loss_out[blockIdx.y * settings + setting] = total;
}
