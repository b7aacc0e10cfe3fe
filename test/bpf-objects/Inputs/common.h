#pragma once

#include <linux/bpf.h>

#define MAP(name, kind, capacity, Key, Value, flags)                           \
  struct {                                                                     \
    __uint(type, BPF_MAP_TYPE_##kind);                                         \
    __uint(max_entries, capacity);                                             \
    __uint(map_flags, flags);                                                  \
    __type(key, Key);                                                          \
    __type(value, Value);                                                      \
  } name SEC(".maps")

#define RING(name)                                                             \
  struct {                                                                     \
    __uint(type, BPF_MAP_TYPE_RINGBUF);                                        \
    __uint(max_entries, 4096);                                                 \
  } name SEC(".maps")

char licence[] __attribute__((section("license"))) = "GPL";
