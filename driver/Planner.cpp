#include "driver/Planner.h"

#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace het {

Planner::Planner(clang::DiagnosticsEngine &Diagnostics)
    : Clang(HET_CLANG, sys::getDefaultTargetTriple(), Diagnostics) {}

std::unique_ptr<clang::driver::Compilation>
Planner::plan(ArrayRef<std::string> Arguments) {
  SmallVector<const char *> Words;
  for (const std::string &Word : Arguments)
    Words.push_back(Word.c_str());
  std::unique_ptr<clang::driver::Compilation> Plan(
      Clang.BuildCompilation(Words));
  if (!Plan || Plan->containsError() || Clang.getDiags().hasErrorOccurred())
    return nullptr;
  return Plan;
}

} // namespace het
