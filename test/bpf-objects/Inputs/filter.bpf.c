// Counts packets by their EtherType, and drops the long ones.
#include "common.h"

#include <bpf/bpf_helpers.h>

MAP(counts, HASH, 16, __u16, __u64, 0);
RING(dropped);

const volatile __u32 limit = 1400;
__u64 total;

SEC("xdp") int filter(struct xdp_md *context) {
  __u8 *start = (__u8 *)(long)context->data;
  __u8 *end = (__u8 *)(long)context->data_end;
  if (start + 14 > end)
    return XDP_DROP;
  __u16 type = start[12] << 8 | start[13];
  __u64 one = 1, *count = bpf_map_lookup_elem(&counts, &type);
  if (count)
    __sync_fetch_and_add(count, 1);
  else
    bpf_map_update_elem(&counts, &type, &one, BPF_ANY);
  __u32 size = end - start;
  total += size;
  if (size <= limit)
    return XDP_PASS;
  bpf_ringbuf_output(&dropped, &size, sizeof size, 0);
  return XDP_DROP;
}
