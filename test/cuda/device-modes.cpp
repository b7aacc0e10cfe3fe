// Each memory mode uses the driver's nearest kind of memory.
// RUN: %het++ -O2 %s -o %t

// RUN: %fake-cuda HET_MEMORY=dvm %t | FileCheck %s --check-prefix=DVM
// DVM-NOT: prefetch
// DVM:     free pinned memory
// DVM:     moved 0 and 0

// RUN: %fake-cuda HET_MEMORY=dma %t | FileCheck %s --check-prefix=DMA
// DMA-COUNT-2: prefetch to {{.*}}GPU
// DMA:         prefetch to {{.*}}host
// DMA:         moved 800 and 400

// RUN: %fake-cuda HET_MEMORY=sva %t | FileCheck %s --check-prefix=NO-SVA
// NO-SVA: Fake GPU 0 lacks the memory mode sva
// RUN: %fake-cuda HET_MEMORY=dma FAKE_CONCURRENT=0 %t | FileCheck %s --check-prefix=NO-DMA
// NO-DMA: Fake GPU 0 lacks the memory mode dma
// RUN: %fake-cuda HET_MEMORY=sva FAKE_PAGEABLE=1 %t | FileCheck %s --check-prefix=SVA
// SVA-NOT: {{prefetch|pinned}}
// SVA:     moved 0 and 0

#include "Inputs/Attempt.h"

int main() {
  attempt("copy", [] {
    het::device Device;
    int *In = Device.alloc<int>(1000), *Out = Device.alloc<int>(1000);
    Device.launch(100, [=](size_t Index) { Out[Index] = In[Index]; }).wait();
    Device.free(In);
    het_counters Now = Device.counters();
    std::printf("moved %lu and %lu\n", Now.bytes_to_device,
                Now.bytes_from_device);
  });
}
