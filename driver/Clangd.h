// het clangd: the configuration with which clangd parses sources as hetcc does.
#pragma once

#include "llvm/Support/raw_ostream.h"

namespace het {

void printClangdConfiguration(const std::string &LibraryDir,
                              llvm::raw_ostream &OS);

} // namespace het
