// Reading the records of runtime/Abi.h from an ELF file.
#pragma once

#include "runtime/catalog/Entry.h"

#include "llvm/Object/ObjectFile.h"

namespace het {

/// Points into the file's memory.
struct Records {
  std::vector<abi::KernelsRecord> Units;
  std::vector<abi::ImageRecord> Images;
  std::vector<abi::LinkRecord> Links;
  std::vector<catalog::CatalogRecord> Catalogs;
};

llvm::Expected<Records> readRecords(const llvm::object::ObjectFile &File);

} // namespace het
