// A CUDA program runs unchanged in every mode.
// RUN: %hetcc -O2 --offload-arch=bpf %s -o %t
// RUN: %with-hetd -- sh -c 'for mode in dvm sva dma dma-serial; do HET_MEMORY=$mode %t || exit; done' >%t.out
// RUN: FileCheck %s <%t.out
// CHECK-COUNT-4: sum 6000 with 'text' and 7; 4 calls, last 9
//
// Nothing runs after a failure, and recording an event does not wait.
// RUN: %hetcc -O2 --offload-arch=bpf %S/../cuda-sources/api/errors.cu -o %t.errors
// RUN: %with-hetd -- sh -c '%t.errors && HET_MEMORY=dma %t.errors && %t event'
//
// RUN: %with-hetd --bpf-profile base32,base64 -- not %t 2>&1 | FileCheck %s --check-prefix=GROUP
// GROUP: hetd refuses the program: {{.*}}; build it with --bpf-profile
#include <cstdio>

__constant__ int factor;
__device__ int calls;

__global__ void scale(int *data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    data[i] *= factor;
  if (threadIdx.x == 0)
    atomicAdd(&calls, 1);
}

__global__ void report(const int *data, int n) {
  int *sum = static_cast<int *>(malloc(sizeof(int)));
  *sum = 0;
  for (int i = 0; i < n - 1; ++i)
    *sum += data[i];
  printf("sum %d with '%s' and %ld; ", *sum, "text", 7L);
  free(sum);
}

__global__ void await(const volatile int *flag) {
  while (!*flag)
    ;
}

static bool times_a_running_kernel() {
  int *flag;
  cudaEvent_t start, end;
  float milliseconds = 0;
  cudaMallocHost(&flag, sizeof *flag);
  cudaEventCreate(&start), cudaEventCreate(&end);
  cudaEventRecord(start);
  await<<<1, 1>>>(flag);
  cudaEventRecord(end);
  *static_cast<volatile int *>(flag) = 1;
  cudaEventSynchronize(end);
  return !cudaEventElapsedTime(&milliseconds, start, end) && milliseconds > 0;
}

int main(int words, char **) {
  if (words > 1)
    return !times_a_running_kernel();
  const int n = 1001, three = 3;
  int host[n], *data, count = 0;
  for (int &each : host)
    each = 2;
  host[n - 1] = 3;
  cudaMalloc(&data, sizeof host);
  cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(factor, &three, sizeof three);
  scale<<<4, 256>>>(data, n);
  report<<<1, 1>>>(data, n);
  cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost);
  cudaMemcpyFromSymbol(&count, calls, sizeof count);
  printf("%d calls, last %d\n", count, host[n - 1]);
  return cudaGetLastError() != cudaSuccess;
}
