// Each program makes the call that its variables or arguments describe.
#include "common.h"

#include <bpf/bpf_helpers.h>

struct route {
  __u32 bits, address;
};
struct guarded {
  struct bpf_spin_lock lock;
  int count;
};

MAP(array, ARRAY, 3, __u32, __u64, 0);
MAP(hash, HASH, 3, __u32, __u64, 0);
MAP(trie, LPM_TRIE, 3, struct route, __u64, BPF_F_NO_PREALLOC);
MAP(locked, ARRAY, 1, __u32, struct guarded, 0);
RING(ring);
#define QUEUE(name, kind)                                                      \
  struct {                                                                     \
    __uint(type, BPF_MAP_TYPE_##kind);                                         \
    __uint(max_entries, 3);                                                    \
    __type(value, __u64);                                                      \
  } name SEC(".maps")
QUEUE(queue, QUEUE);
QUEUE(stack, STACK);

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, 3);
  __type(key, __u32);
  __array(values, typeof(hash));
} outer SEC(".maps") = {.values = {[1] = &hash}};

int again(struct xdp_md *);
struct {
  __uint(type, BPF_MAP_TYPE_PROG_ARRAY);
  __uint(max_entries, 2);
  __type(key, __u32);
  __array(values, int(struct xdp_md *));
} next SEC(".maps") = {.values = {[1] = again}};

const volatile int bias = 1;
volatile struct {
  int which, a, b, c;
} call;
long answer;
char text[128];
__u8 copied[8];

#define OPERATIONS(first, map, key)                                            \
  case first:                                                                  \
    return bpf_map_update_elem(map, key, &value, flags);                       \
  case first + 1:                                                              \
    return bpf_map_delete_elem(map, key);                                      \
  case first + 2:                                                              \
    found = bpf_map_lookup_elem(map, key);                                     \
    return found ? *found : -1
#define QUEUE_OPERATIONS(first, map)                                           \
  case first:                                                                  \
    return bpf_map_push_elem(map, &value, flags);                              \
  case first + 1:                                                              \
    return bpf_map_pop_elem(map, &value) + value;                              \
  case first + 2:                                                              \
    return bpf_map_peek_elem(map, &value) + value

static long add_entry(void *map, __u32 *key, __u64 *value, long *sum) {
  *sum += (*key + 1) * *value;
  return 0;
}

static long add_index(__u32 index, long *sum) {
  *sum += index;
  return index == 3;
}

SEC("raw_tp") int maps(__u64 *arguments) {
  __u32 key = arguments[1];
  __u64 value = arguments[2], flags = arguments[3], *found;
  struct route route = {key * 9, value * 0x01000100};
  long sum = 0;
  void *inner;
  switch (arguments[0]) {
    OPERATIONS(0, &array, &key);
    OPERATIONS(3, &hash, &key);
    OPERATIONS(6, &trie, &route);
    QUEUE_OPERATIONS(9, &queue);
    QUEUE_OPERATIONS(12, &stack);
  case 15:
    return bpf_for_each_map_elem(&hash, add_entry, &sum, 0) * 1000 + sum;
  case 16:
    return bpf_loop(value, add_index, &sum, flags == 3) * 1000 + sum;
  case 17:
    inner = bpf_map_lookup_elem(&outer, &key);
    found = inner ? bpf_map_lookup_elem(inner, &key) : 0;
    return found ? *found : -1 - !inner;
  case 18:
    return bpf_ringbuf_output(&ring, text, 100, 0) +
           bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
  default:
    return bias;
  }
}

SEC("raw_tp") int format(long *arguments) {
  static const __u8 address[16] = {10, 0, 0, 200};
  long value = arguments[0];
  return BPF_SNPRINTF(text, sizeof text,
                      "%d %u|%5ld|%-4x|%04d|%+i %llX %c%% %s %pI4 %pi6", value,
                      value, value, value, value, value, value, 'c', "text",
                      address, address);
}

SEC("xdp") int counts(struct xdp_md *context) {
  __u32 key = 0;
  struct guarded *value = bpf_map_lookup_elem(&locked, &key);
  if (!value)
    return XDP_ABORTED;
  bpf_spin_lock(&value->lock);
  ++value->count;
  bpf_spin_unlock(&value->lock);
  return XDP_PASS;
}

SEC("xdp") int again(struct xdp_md *context) {
  ++answer;
  bpf_tail_call(context, &next, call.a);
  return XDP_TX;
}

static __attribute__((noinline)) int jump(struct xdp_md *context) {
  bpf_tail_call(context, &next, call.a);
  return XDP_DROP;
}

SEC("xdp") int on_xdp(struct xdp_md *context) {
  int a = call.a, b = call.b;
  switch (call.which) {
  case 0:
    answer =
        bpf_xdp_adjust_head(context, a) * 100 + bpf_xdp_adjust_head(context, b);
    break;
  case 1:
    answer =
        bpf_xdp_adjust_tail(context, a) * 100 + bpf_xdp_adjust_tail(context, b);
    break;
  case 3:
    answer = bpf_xdp_load_bytes(context, a, copied, 8) * 100 +
             bpf_xdp_store_bytes(context, b, copied, 8);
    break;
  case 4:
    answer =
        bpf_csum_diff((void *)copied, a & 4, (void *)copied, b & 8, call.c);
    break;
  case 2:
    answer = bpf_xdp_get_buff_len(context) * 100 + context->ingress_ifindex;
    return bpf_redirect(1, a);
  default:
    answer = 0;
    return jump(context) + 10;
  }
  return XDP_PASS;
}

SEC("tc") int on_tc(struct __sk_buff *packet) {
  int a = call.a, b = call.b, c = call.c;
  switch (call.which) {
  case 0:
    answer = bpf_skb_load_bytes(packet, a, copied, 8) * 100 +
             bpf_skb_store_bytes(packet, b, copied, 8, 0);
    break;
  case 1:
    answer = bpf_l3_csum_replace(packet, a, b, c, c & 7);
    break;
  case 2:
    answer = bpf_l4_csum_replace(packet, a, b, c, c & 0x77);
    break;
  case 3:
    answer = bpf_skb_change_tail(packet, a + 20, 0);
    break;
  case 4:
    answer = bpf_skb_change_head(packet, a, 0);
    break;
  case 5:
    answer = bpf_skb_adjust_room(packet, a, c & 1, 0);
    break;
  case 6:
    answer = bpf_skb_load_bytes_relative(packet, a, copied, 8, c & 3) * 100 +
             bpf_skb_pull_data(packet, b);
    break;
  default:
    answer = packet->protocol << 16 | packet->pkt_type << 8 | packet->ifindex;
    return bpf_redirect(1, a);
  }
  return packet->len;
}
