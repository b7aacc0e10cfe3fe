// Multiplication for a device that lacks it or limits its operands.
//
// The code generator makes multiplications of its own, for address scaling,
// counting bits, memset and division by constants. So this is a pass on machine
// instructions, right after their selection. A function's attribute turns it
// on.
//
//   %r = MUL_ri %a, 10         %r = ((%a << 2) + %a) << 1
//   %r = MUL_rr %a, %b         products of halves, by the narrower instruction,
//                              or else a masked addition for each bit of %b

#include "targets/bpf/fit/Fit.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace llvm;

namespace het::bpf {
namespace {

constexpr StringLiteral MultiplierAttr = "het-bpf-multiplier";

/// The best that a device has.
enum class Multiplier {
  None,
  Only32,
  /// mul64, of operands that fit 32 bits.
  Widening,
  Only64,
};

/// LLVM installs no header of BPF's opcodes, so they are found by name.
using Opcodes = StringMap<unsigned>;

class Expansion {
public:
  Expansion(MachineInstr &At, const Opcodes &ByName, Multiplier Has)
      : At(At), Registers(At.getMF()->getRegInfo()),
        Info(*At.getMF()->getSubtarget().getInstrInfo()), ByName(ByName),
        Has(Has) {}

  void run() {
    Register X = At.getOperand(1).getReg();
    const MachineOperand &Second = At.getOperand(2);
    Register Y = Second.isReg() ? Second.getReg()
                                : constant(widthOf(X), Second.getImm());
    if (!valueOf(Y) && (valueOf(X) || activeBits(X) < activeBits(Y)))
      std::swap(X, Y);
    Register Product = multiply(X, Y);
    BuildMI(*At.getParent(), At, At.getDebugLoc(), Info.get(TargetOpcode::COPY),
            At.getOperand(0).getReg())
        .addReg(Product);
    At.eraseFromParent();
  }

private:
  /// \p Y is the constant, or else the shorter.
  Register multiply(Register X, Register Y) {
    std::optional<APInt> Factor = valueOf(Y);
    if (Factor && (Has == Multiplier::None || Factor->isIntN(SmallBits) ||
                   Factor->popcount() <= 4))
      return byShifts(X, *Factor);
    if (Has == Multiplier::None)
      return byBits(X, Y);
    if (widthOf(X) == 32)
      return narrow(lowProduct(widen(X), widen(Y)));

    Register Sum = fullProduct(X, Y);
    for (auto [Long, Other] : {std::pair{X, Y}, {Y, X}})
      if (activeBits(Long) > 32)
        Sum = add(Sum, lowProduct(with("SRL", Long, 32), Other), 32);
    return Sum;
  }

  /// Of the low halves. Only its own low half is right on every device.
  Register lowProduct(Register X, Register Y) {
    if (Has == Multiplier::Only32)
      return widen(apply("MUL", narrow(X), narrow(Y)));
    return apply("MUL", field(X, 0, 32), field(Y, 0, 32));
  }

  /// Of the low halves.
  Register fullProduct(Register X, Register Y) {
    if (Has != Multiplier::Only32)
      return lowProduct(X, Y);
    Register Sum;
    for (unsigned I = 0; I < std::clamp(activeBits(X), 1U, 32U); I += 16)
      for (unsigned J = 0; J < std::clamp(activeBits(Y), 1U, 32U); J += 16)
        Sum = add(Sum, lowProduct(field(X, I, 16), field(Y, J, 16)), I + J);
    return Sum;
  }

  /// A run of ones takes one subtraction, but not in a small factor, which may
  /// scale an index whose bounds a verifier must follow.
  Register byShifts(Register X, APInt Factor) {
    if (Factor.isZero())
      return constant(widthOf(X), 0);
    bool MaySubtract = !Factor.isIntN(SmallBits);
    SmallVector<std::pair<unsigned, bool>> Terms;
    while (!Factor.isZero()) {
      unsigned Place = Factor.countr_zero();
      bool Subtracts = MaySubtract && Factor.lshr(Place).countr_one() > 2;
      APInt Term = APInt::getOneBitSet(Factor.getBitWidth(), Place);
      Factor += Subtracts ? Term : -Term;
      Terms.emplace_back(Place, Subtracts);
    }
    auto [Last, IsNegative] = Terms.pop_back_val();
    Register Sum = IsNegative ? apply("SUB", constant(widthOf(X), 0), X) : X;
    for (auto [Place, Subtracts] : reverse(Terms))
      Sum = apply(Subtracts ? "SUB" : "ADD",
                  with("SLL", Sum, std::exchange(Last, Place) - Place), X);
    return with("SLL", Sum, Last);
  }

  Register byBits(Register X, Register Y) {
    unsigned Width = widthOf(X), Steps = std::max(activeBits(Y), 1U);
    Register Sum;
    for (unsigned Step = 0; Step < Steps; ++Step) {
      Y = with("SLL", Y, Step ? 1 : Width - Steps);
      Sum = add(apply("AND", X, with("SRA", Y, Width - 1)), Sum, 1);
    }
    return Sum;
  }

  // What is known of a register.

  unsigned widthOf(Register X) const {
    return Registers.getTargetRegisterInfo()->getRegSizeInBits(X, Registers);
  }

  /// The name of \p Definition, and the register that it only copies, if any.
  std::pair<StringRef, Register> lookAt(const MachineInstr &Definition) const {
    StringRef Name = Info.getName(Definition.getOpcode());
    Register From;
    if (Definition.isCopy() || Name == "MOV_32_64")
      From = Definition.getOperand(1).getReg();
    else if (Definition.isSubregToReg())
      From = Definition.getOperand(2).getReg();
    return {Name, From.isVirtual() ? From : Register()};
  }

  std::optional<APInt> valueOf(Register X) const {
    const MachineInstr &Definition = *Registers.getVRegDef(X);
    auto [Name, From] = lookAt(Definition);
    std::optional<APInt> Value;
    if (From)
      Value = valueOf(From);
    else if ((Name == "LD_imm64" || Name.starts_with("MOV_ri")) &&
             Definition.getOperand(1).isImm())
      Value = APInt(64, Definition.getOperand(1).getImm());
    return Value ? Value->zextOrTrunc(widthOf(X)) : Value;
  }

  unsigned activeBits(Register X) const {
    if (std::optional<APInt> Value = valueOf(X))
      return Value->getActiveBits();
    const MachineInstr &Definition = *Registers.getVRegDef(X);
    auto [Name, From] = lookAt(Definition);
    unsigned Width = widthOf(X);
    if (From)
      return std::min(Width, activeBits(From));
    if (Name.starts_with("AND_ri"))
      return std::min<unsigned>(
          Width, std::bit_width(uint64_t(Definition.getOperand(2).getImm())));
    if (Name.starts_with("SRL_ri"))
      return Width - Definition.getOperand(2).getImm() % Width;
    return StringSwitch<unsigned>(Name)
        .Cases({"LDB", "LDB32"}, 8)
        .Cases({"LDH", "LDH32"}, 16)
        .Case("LDW", 32)
        .Default(Width);
  }

  // New instructions.

  const TargetRegisterClass *classOf(unsigned Width) const {
    return *find_if(Registers.getTargetRegisterInfo()->regclasses(),
                    [&](const TargetRegisterClass *Each) {
                      return Registers.getTargetRegisterInfo()->getRegClassName(
                                 Each) ==
                             StringRef(Width == 32 ? "GPR32" : "GPR");
                    });
  }

  MachineInstrBuilder emit(const Twine &Name, unsigned Width) {
    return BuildMI(*At.getParent(), At, At.getDebugLoc(),
                   Info.get(ByName.at(Name.str())),
                   Registers.createVirtualRegister(classOf(Width)));
  }

  StringRef suffixOf(Register X) const { return widthOf(X) == 32 ? "_32" : ""; }

  Register apply(StringRef Name, Register X, Register Y) {
    return emit(Name + "_rr" + suffixOf(X), widthOf(X))
        .addReg(X)
        .addReg(Y)
        .getReg(0);
  }

  Register with(StringRef Shift, Register X, unsigned By) {
    return By ? emit(Shift + "_ri" + suffixOf(X), widthOf(X))
                    .addReg(X)
                    .addImm(By)
                    .getReg(0)
              : X;
  }

  /// X + (Y << Shift), where either may be missing.
  Register add(Register X, Register Y, unsigned Shift) {
    if (!Y)
      return X;
    Y = with("SLL", Y, Shift);
    return X ? apply("ADD", Y, X) : Y;
  }

  Register field(Register X, unsigned From, unsigned Bits) {
    if (std::optional<APInt> Value = valueOf(X))
      return constant(64, Value->extractBitsAsZExtValue(Bits, From));
    if (!From && activeBits(X) <= Bits)
      return X;
    return with("SRL", with("SLL", X, 64 - From - Bits), 64 - Bits);
  }

  Register constant(unsigned Width, int64_t Value) {
    const char *Name = isInt<32>(Value) ? "MOV_ri" : "LD_imm64";
    return emit(Width == 32 ? "MOV_ri_32" : Name, Width)
        .addImm(Value)
        .getReg(0);
  }

  Register widen(Register X) {
    return emit("MOV_32_64", 64).addReg(X).getReg(0);
  }

  Register narrow(Register X) {
    constexpr unsigned LowHalf = 1; // BPF's only subregister.
    return emit("COPY", 32).addReg(X, {}, LowHalf).getReg(0);
  }

  static constexpr unsigned SmallBits = 16;

  MachineInstr &At;
  MachineRegisterInfo &Registers;
  const TargetInstrInfo &Info;
  const Opcodes &ByName;
  Multiplier Has;
};

class FitMultiplies final : public MachineFunctionPass {
public:
  FitMultiplies() : MachineFunctionPass(Id) {}

  StringRef getPassName() const override { return "Fit BPF multiplications"; }

  bool runOnMachineFunction(MachineFunction &F) override {
    if (!F.getFunction().hasFnAttribute(MultiplierAttr))
      return false;
    auto Has = Multiplier(
        F.getFunction().getFnAttributeAsParsedInteger(MultiplierAttr));
    const TargetInstrInfo &Info = *F.getSubtarget().getInstrInfo();
    if (ByName.empty())
      for (unsigned Opcode = 0; Opcode < Info.getNumOpcodes(); ++Opcode)
        ByName[Info.getName(Opcode)] = Opcode;

    for (MachineBasicBlock &Block : F)
      for (MachineInstr &I : make_early_inc_range(Block))
        if (StringRef Name = Info.getName(I.getOpcode());
            Name.starts_with("MUL_") &&
            Has != (Name.ends_with("_32") ? Multiplier::Only32
                                          : Multiplier::Only64))
          Expansion(I, ByName, Has).run();
    return true;
  }

private:
  static inline char Id;
  Opcodes ByName;
};

/// The only way into the code generator that clang sets up, too.
const RegisterTargetPassConfigCallback Hook([](TargetMachine &Machine,
                                               PassManagerBase &,
                                               TargetPassConfig *Passes) {
  if (Machine.getTargetTriple().isBPF())
    Passes->insertPass(&FinalizeISelID, new FitMultiplies);
});

} // namespace

void limitMultiplies(Function &F, const bytecode::Profile &Device) {
  Multiplier Has =
      Device.allows("mul32") ? Multiplier::Only32 : Multiplier::None;
  if (Device.allows("mul64")) {
    if (Device.MultiplyBits == 64 && Has == Multiplier::Only32)
      return;
    Has = Device.MultiplyBits == 64 ? Multiplier::Only64 : Multiplier::Widening;
  }
  F.addFnAttr(MultiplierAttr, utostr(unsigned(Has)));
}

} // namespace het::bpf
