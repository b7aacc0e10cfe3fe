// The standard catalog's read_csv, whose kernels also serve C and `het csv`.
// hetcc compiles it.

#include <het/catalog.hpp>
#include <het/storage.hpp>

using namespace het::storage;

/// Fills as many rows of \p Into as there are, and gives the number in the
/// file.
template <class T>
static uint64_t readInto(het::device &Device, const char *Name,
                         het::matrix<T> Into) {
  if (!Name)
    throw het::error(HET_ERROR_INVALID, "read_csv needs a file's name");
  table<T> Read = read_csv<T>(open(Device, Name));
  if (Read.columns() != Into.columns)
    throw het::error(
        HET_ERROR_INVALID,
        (std::string(Name) + " has " + std::to_string(Read.columns()) +
         " columns, and the matrix " + std::to_string(Into.columns))
            .c_str());
  Device.wait();
  std::copy_n(Read.data(), std::min(Read.rows(), Into.rows) * Into.columns,
              Into.data);
  return Read.rows();
}

HET_CATALOG("read_csv", readInto<float>);
HET_CATALOG("read_csv", readInto<double>);
HET_CATALOG("read_csv", readInto<int32_t>);
HET_CATALOG("read_csv", readInto<int64_t>);
HET_CATALOG("read_csv", readInto<uint64_t>);

template <class Kind> static het_csv_kernel_ kernelFor() {
  static detail::reader<Kind, detail::every_row> Work;
  return detail::kernel_for(Work);
}

extern "C" HET_API void __het_csv_kernel(het_value_type Type,
                                         het_csv_kernel_ *Found) {
  *Found = Type == HET_F64   ? kernelFor<double>()
           : Type == HET_F32 ? kernelFor<float>()
                             : kernelFor<uint64_t>();
}
