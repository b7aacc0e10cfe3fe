// REQUIRES: toolkit
// RUN: %build/bin/hetcc -O2 -arch=sm_90 -Werror %s -o %t && %t
#include "Inputs/run.h"
#include <algorithm>
#include <numeric>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

int main() {
  thrust::host_vector<int> Wanted(50000);
  for (int &Each : Wanted)
    Each = rand() % 1000;
  thrust::device_vector<int> Data = Wanted;
  thrust::transform(Data.begin(), Data.end(), Data.begin(),
                    [] __host__ __device__(int X) { return X - 500; });
  for (int &Each : Wanted)
    Each -= 500;
  EXPECT(thrust::reduce(Data.begin(), Data.end()) ==
         std::accumulate(Wanted.begin(), Wanted.end(), 0));

  thrust::sort(Data.begin(), Data.end());
  thrust::inclusive_scan(Data.begin(), Data.end(), Data.begin());
  std::sort(Wanted.begin(), Wanted.end());
  std::partial_sum(Wanted.begin(), Wanted.end(), Wanted.begin());
  EXPECT(thrust::host_vector<int>(Data) == Wanted);
}
