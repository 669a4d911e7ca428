/* Counts how many readings fall in each of `bins` equal ranges from `low` to `high`. */
kernel void histogram(global const float *readings, global int *counts, int bins, float low, float high)
{
    float reading = readings[get_global_id(0)];
    int bin = (int)((reading - low) / (high - low) * bins);
    atomic_inc(&counts[bin]);
}

/* Sets each count to zero. */
kernel void clear(global int *counts)
{
    counts[get_global_id(0)] = 0;
}
