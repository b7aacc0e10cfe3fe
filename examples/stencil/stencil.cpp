// Heat spreading over a plate, whose rows are shared out among MPI's ranks.
//
//   OMPI_CXX=het++ mpicxx -O2 stencil.cpp -o stencil && mpirun -n 2 ./stencil
#define OMPI_SKIP_MPICXX
#include <het/het.hpp>
#include <mpi.h>

#include <cstdio>

int main(int count, char **words) {
  constexpr size_t size = 512, steps = 400;
  int rank = 0, ranks = 1;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const size_t first = size * rank / ranks,
               rows = size * (rank + 1) / ranks - first;
  const int above = rank ? rank - 1 : MPI_PROC_NULL,
            below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;

  // Each rank gets a GPU or a share of the cores. Its rows lie between two
  // halos.
  het::device dev;
  long *now = dev.alloc<long>((rows + 2) * size),
       *next = dev.alloc<long>((rows + 2) * size);
  if (size_t middle = size / 2 - first; middle < rows)
    now[(middle + 1) * size + size / 2] = 1L << 50;

  for (size_t step = 0; step < steps; ++step) {
    MPI_Sendrecv(now + size, size, MPI_LONG, above, 0, now + (rows + 1) * size,
                 size, MPI_LONG, below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(now + rows * size, size, MPI_LONG, below, 1, now, size,
                 MPI_LONG, above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    dev.launch(rows * size,
               [=](size_t i) {
                 const long *cell = now + size + i;
                 bool is_edge = i % size == 0 || i % size == size - 1;
                 next[size + i] = is_edge ? 0
                                          : (4 * cell[0] + cell[-1] + cell[1] +
                                             *(cell - size) + cell[size]) /
                                                8;
               })
        .wait();
    std::swap(now, next);
  }

  // The heat on each side of the middle.
  long own[2] = {}, all[2];
  for (size_t i = 0; i < rows * size; ++i)
    own[first + i / size >= size / 2] += now[size + i];
  MPI_Reduce(own, all, 2, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (!rank)
    std::printf("%ld above, %ld below\n", all[0], all[1]);
  MPI_Finalize();
}
