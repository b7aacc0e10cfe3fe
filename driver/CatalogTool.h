// het catalog: lists catalogs, and says which kernel a call would get.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace het {

llvm::Error runCatalogTool(llvm::ArrayRef<const char *> Words,
                           const std::string &LibraryDir);

} // namespace het
