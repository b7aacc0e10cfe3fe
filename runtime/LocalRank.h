// This process's place among those that MPI has started on its machine.
#pragma once

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace het::runtime {

struct LocalRank {
  unsigned Number = 0, Count = 1;

  /// As Open MPI, MPICH, Intel MPI, MVAPICH or Slurm says.
  static LocalRank own() {
    auto First = [](std::initializer_list<const char *> Names, unsigned Value) {
      for (const char *Name : Names)
        if (const char *Text = secure_getenv(Name);
            Text && std::from_chars(Text, Text + std::strlen(Text), Value).ec ==
                        std::errc())
          break;
      return Value;
    };
    unsigned Count =
        First({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
               "MV2_COMM_WORLD_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"},
              1);
    return {First({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                   "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"},
                  0),
            Count ? Count : 1};
  }
};

} // namespace het::runtime
