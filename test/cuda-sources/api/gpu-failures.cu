// A failed assertion on a GPU sticks until a reset, and a fault for good.
// RUN: %build-both
// RUN: %fake-gpu FAKE_QUIET=1 FAKE_FAIL=2 %t 2>&1 | FileCheck %s --check-prefix=ASSERT
// ASSERT:      void second(int): block: [1,2,3], thread: [4,5,6] Assertion `Value == 1` failed.
// ASSERT-NEXT: void second(int): block: [1,2,3], thread: [5,5,6] Assertion `Value == 1` failed.
// ASSERT-NEXT: callback: cudaErrorAssert
// ASSERT-NEXT: cudaErrorAssert cudaErrorAssert cudaSuccess

// RUN: %fake-gpu FAKE_QUIET=1 FAKE_FAULT=1 %t | FileCheck %s --check-prefix=FAULT
// FAULT: callback: cudaErrorIllegalAddress
// FAULT: cudaErrorIllegalAddress cudaErrorIllegalAddress cudaErrorIllegalAddress

// RUN: %fake-gpu FAKE_QUIET=1 HET_TRACE=%t.json %t && FileCheck %s --check-prefix=TRACE <%t.json
// TRACE: "name":"first
// TRACE: "name":"second

__global__ void first(int) {}
__global__ void second(int Value) { assert(Value == 1); }

int main() {
  int *Shared = nullptr;
  if (cudaMallocManaged(&Shared, 64) ||
      cudaStreamAttachMemAsync(nullptr, Shared, 64, cudaMemAttachHost))
    return 1;
  first<<<1, 1>>>(1);
  second<<<1, 1>>>(1);
  cudaStreamAddCallback(
      nullptr,
      [](cudaStream_t, cudaError_t Status, void *) {
        printf("callback: %s\n", cudaGetErrorName(Status));
      },
      nullptr, 0);
  printf("%s ", cudaGetErrorName(cudaDeviceSynchronize()));
  cudaGetLastError();
  printf("%s ", cudaGetErrorName(cudaGetLastError()));
  cudaDeviceReset();
  first<<<1, 1>>>(1);
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
