// Programs of several types, and some that Linux's verifier would refuse.
#include "common.h"

#include <bpf/bpf_helpers.h>

MAP(bytes, ARRAY, 2, __u32, __u8[8], 0);
MAP(ports, DEVMAP, 4, __u32, __u32, 0);
MAP(samples, PERF_EVENT_ARRAY, 0, __u32, __u32, 0);
MAP(huge, ARRAY, 1 << 30, __u32, __u64, 0);
MAP(stacks, STACK_TRACE, 4, __u32, __u64, 0);
RING(ring);
struct bpf_map_def {
  __u32 type, key_size, value_size, max_entries, flags;
} legacy SEC("maps") = {BPF_MAP_TYPE_ARRAY, 4, 4, 2};

const volatile int constant = 5;

SEC("xdp") int forward(struct xdp_md *context) {
  __u16 mark = 0xbeef;
  bpf_perf_event_output(context, &samples, 3ULL << 32 | BPF_F_CURRENT_CPU,
                        &mark, sizeof mark);
  bpf_printk("%s on %d", "packet", context->ingress_ifindex);
  return bpf_redirect_map(&ports, 2, XDP_DROP);
}

SEC("xdp") int annotate(struct xdp_md *context) {
  if (bpf_xdp_adjust_meta(context, -4))
    return XDP_ABORTED;
  *(__u32 *)(long)context->data_meta = 0x04030201;
  return bpf_xdp_adjust_head(context, -2) ? XDP_ABORTED : XDP_PASS;
}

unsigned long long load_byte(void *,
                             unsigned long long) asm("llvm.bpf.load.byte");

SEC("socket") int first_byte(struct __sk_buff *packet) {
  return packet->len * 1000 + load_byte(packet, 0);
}

SEC("syscall") int doubles(__u32 *words) {
  __u32 key = 1, *factor = bpf_map_lookup_elem(&legacy, &key);
  words[1] = factor ? words[0] * *factor : 0;
  return -3;
}

SEC("xdp") int past_packet(struct xdp_md *context) {
  return ((volatile __u8 *)(long)context->data)[14];
}

static __attribute__((noinline)) int byte_of(volatile __u8 *value, long index) {
  return value[index];
}

SEC("raw_tp") int misuse(long *arguments) {
  __u32 key = 0;
  void *record = 0;
  switch (arguments[0]) {
  case 0:
    return byte_of(bpf_map_lookup_elem(&bytes, &key), arguments[1]);
  case 1:
    return *(volatile int *)&constant = 6;
  case 2:
    record = bpf_ringbuf_reserve(&ring, 4, 0);
    bpf_ringbuf_submit(record, 0);
    return *(volatile int *)record;
  case 3:
    return !bpf_ringbuf_reserve(&ring, 4, 0);
  default:
    return bpf_probe_read_kernel(&key, sizeof key, (void *)arguments[1]);
  }
}

SEC("raw_tp") int too_large(void *context) {
  return !bpf_map_lookup_elem(&huge, context);
}

SEC("raw_tp") int odd_map(void *context) {
  return !bpf_map_lookup_elem(&stacks, context);
}
