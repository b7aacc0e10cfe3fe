#include "passes/Messages.h"

#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"

using namespace llvm;

namespace het {
namespace {

Remark describe(const DiagnosticInfo &Info) {
  const DiagnosticInfoWithLocationBase *Placed = nullptr;
  std::string Text;
  if (const auto *Optimization =
          dyn_cast<DiagnosticInfoOptimizationBase>(&Info)) {
    Placed = Optimization;
    Text = Optimization->getMsg();
    // As clang ends its own remarks.
    if (Optimization->isPassed() || Optimization->isMissed())
      Text +=
          formatv(" [-Rpass{0}={1}]", Optimization->isMissed() ? "-missed" : "",
                  Optimization->getPassName());
  } else if (const auto *Refusal = dyn_cast<DiagnosticInfoUnsupported>(&Info)) {
    Placed = Refusal;
    Text = Refusal->getMessage().str();
  } else {
    raw_string_ostream OS(Text);
    DiagnosticPrinterRawOStream Printer(OS);
    Info.print(Printer);
  }
  Location Where;
  if (Placed && Placed->isLocationAvailable())
    Where = {Placed->getAbsolutePath(), Placed->getLocation().getLine(),
             Placed->getLocation().getColumn()};
  return {Where, StringRef(Text).rtrim().str()};
}

} // namespace

struct MessageCatcher::Handler : DiagnosticHandler {
  Handler(MessageCatcher &Owner, const DiagnosticHandler *Filter)
      : Owner(Owner), Filter(Filter) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    const auto *Optimization = dyn_cast<DiagnosticInfoOptimizationBase>(&Info);
    // Headers such as CUB's ask to unroll loops whose counts are unknown.
    if (isa<DiagnosticInfoOptimizationFailure>(Info) &&
        Optimization->getRemarkName() == "FailedRequestedUnrolling")
      return true;
    if (Info.getSeverity() == DS_Error)
      Owner.Errors.add(
          make_error<Diagnostic>(describe(Info), std::vector<Remark>()));
    else if (!Optimization || Optimization->isEnabled())
      Owner.Notices.push_back(
          {Info.getSeverity() == DS_Warning, describe(Info)});
    return true;
  }

  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return Filter && Filter->isAnalysisRemarkEnabled(Pass);
  }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return Filter && Filter->isMissedOptRemarkEnabled(Pass);
  }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return Filter && Filter->isPassedOptRemarkEnabled(Pass);
  }
  bool isAnyRemarkEnabled() const override {
    return Filter && Filter->isAnyRemarkEnabled();
  }

  MessageCatcher &Owner;
  const DiagnosticHandler *Filter;
};

MessageCatcher::MessageCatcher(LLVMContext &Context,
                               const DiagnosticHandler *RemarkFilter)
    : Context(Context), Previous(Context.getDiagnosticHandler()) {
  Context.setDiagnosticHandler(std::make_unique<Handler>(*this, RemarkFilter));
}

MessageCatcher::~MessageCatcher() {
  Context.setDiagnosticHandler(std::move(Previous));
}

} // namespace het
