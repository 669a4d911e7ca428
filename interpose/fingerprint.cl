/* NH, the universal hash of UMAC, four times over with the key shifted: two different chunks of one length
 * have the same fingerprint for at most one key in 2^128. One work-group takes each chunk. */
#define CHUNK_VECTORS 8192

ulong nh(uint4 words, uint4 key)
{
    uint4 sum = words + key;
    return (ulong)sum.x * sum.y + (ulong)sum.z * sum.w;
}

kernel void fingerprint(global const uint4 *data, ulong first, ulong count, global const uint4 *key,
                        global ulong4 *prints, local ulong4 *sums)
{
    ulong start = (ulong)get_group_id(0) * CHUNK_VECTORS;
    uint length = min(count - start, (ulong)CHUNK_VECTORS), item = get_local_id(0);
    ulong4 sum = 0;
    for (uint i = item; i < length; i += get_local_size(0)) {
        uint4 words = data[first + start + i];
        sum += (ulong4)(nh(words, key[i]), nh(words, key[i + 1]), nh(words, key[i + 2]), nh(words, key[i + 3]));
    }
    sums[item] = sum;
    for (uint rest = get_local_size(0) / 2; rest; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < rest)
            sums[item] += sums[item + rest];
    }
    if (item == 0)
        prints[get_group_id(0)] = sums[0];
}
