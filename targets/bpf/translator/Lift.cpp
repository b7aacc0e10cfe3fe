// Turns each routine into a function of the State, its depth and r1 to r5.
//
//   r0 = *(u32 *)(r1 + 4)             %a = gep %zero, (%r1 + 4)
//   w0 /= w2                          %x = load volatile i32, %a
//                                     %q = %w2 == 0 ? 0 : %x / %w2
//
// Each register is two variables, its 64 bits and its low 32, so that 32-bit
// code gets 32-bit phis. Accesses are volatile, since bytecode does not say
// which of them were.

#include "targets/bpf/translator/Steps.h"

#include "llvm/IR/DIBuilder.h"

using namespace llvm;

namespace het::bpf::translator {
namespace {

using bytecode::Alu;
using bytecode::Class;
using bytecode::Jump;
using bytecode::Mode;
using Functions = std::map<size_t, Function *>;

constexpr unsigned ArgumentCount = 5, FirstArgument = 2;
/// How often may_goto falls through in one call, as in Linux 6.12.
constexpr uint64_t MayGotoBudget = 8 << 20;

class Lifter {
public:
  Lifter(const Flow &Code, const abi::executor::Request &Program,
         const Functions &All, size_t Start)
      : Code(Code), Program(Program), All(All), Own(Code.Routines.at(Start)),
        F(*All.at(Start)), B(newBlock()), Depth(F.getArg(1)) {
    locate(Start);
    for (const auto &[Slot, Known] : Own.Blocks)
      Blocks[Slot] = newBlock();
    createVariables();
    B.CreateBr(Blocks[Start]);
  }

  void run() {
    for (const auto &[First, Known] : Own.Blocks) {
      B.SetInsertPoint(Blocks[First]);
      Now = Known;
      Slot = First;
      do {
        I = Code.Slots[Slot];
        locate(Slot);
        liftInstruction();
        Now.step(I, Program.FrameBytes);
        Slot = Code.after(Slot);
      } while (!Code.StartsBlock[Slot]);
      if (!B.GetInsertBlock()->getTerminator())
        B.CreateBr(Blocks[Slot]);
    }
  }

private:
  BasicBlock *newBlock() { return BasicBlock::Create(F.getContext(), "", &F); }

  void locate(size_t At) {
    B.SetCurrentDebugLocation(
        DILocation::get(F.getContext(), At + 1, 0, F.getSubprogram()));
  }

  Value *readConstant(size_t Offset, Type *T) {
    LoadInst *Load = B.CreateLoad(T, fieldAt(B, Offset));
    Load->setMetadata(LLVMContext::MD_invariant_load,
                      MDNode::get(F.getContext(), {}));
    return Load;
  }

  void createVariables() {
    for (auto &[Whole, Low] : Registers) {
      Whole = B.CreateAlloca(B.getInt64Ty());
      Low = B.CreateAlloca(B.getInt32Ty());
    }
    Budget = B.CreateAlloca(B.getInt64Ty());
    B.CreateStore(B.getInt64(MayGotoBudget), Budget);
    Zero = readConstant(offsetof(State, MinusWindowStart),
                        B.getPtrTy(ProgramSpace));
    if (Own.FrameEscapes) {
      Frame =
          B.CreatePtrAdd(readConstant(offsetof(State, Frames), B.getPtrTy()),
                         B.CreateMul(Depth, B.getInt64(Program.FrameBytes)));
      Value *Cleared = fieldAt(B, offsetof(State, ClearedFrames));
      B.CreateStore(B.CreateOr(B.CreateLoad(B.getInt64Ty(), Cleared),
                               B.CreateShl(B.getInt64(1), Depth)),
                    Cleared);
    } else {
      Frame = B.CreateAlloca(
          ArrayType::get(B.getInt64Ty(), Program.FrameBytes / 8));
    }
    B.CreateMemSetInline(Frame, Align(8), B.getInt8(0),
                         B.getInt64(Program.FrameBytes));
    FrameStart =
        B.CreateAdd(B.CreateMul(Depth, B.getInt64(abi::executor::FrameSpacing)),
                    B.getInt64(abi::executor::FramesAt));
    for (unsigned Number = 0; Number < bytecode::FramePointer; ++Number)
      if (Number - 1 < ArgumentCount)
        write(Number, F.getArg(FirstArgument + Number - 1));
      else
        write(Number, B.getInt64(0));
    write(bytecode::FramePointer,
          B.CreateAdd(FrameStart, B.getInt64(Program.FrameBytes)));
  }

  Value *read(unsigned Number, unsigned Bits = 64) {
    auto [Whole, Low] = Registers[Number];
    AllocaInst *Variable = Bits == 64 ? Whole : Low;
    return B.CreateTrunc(B.CreateLoad(Variable->getAllocatedType(), Variable),
                         B.getIntNTy(Bits));
  }
  void write(unsigned Number, Value *V) {
    B.CreateStore(B.CreateZExt(V, B.getInt64Ty()), Registers[Number].first);
    B.CreateStore(B.CreateZExtOrTrunc(V, B.getInt32Ty()),
                  Registers[Number].second);
  }
  Value *immediate(unsigned Bits) {
    return B.CreateTrunc(B.getInt64(int64_t{I.Immediate}), B.getIntNTy(Bits));
  }
  Value *operand() {
    return I.byRegister() ? read(I.Source, I.bits()) : immediate(I.bits());
  }

  /// Returns zero if \p Condition holds, after whatever \p Before adds.
  void leaveIf(Value *Condition, function_ref<void()> Before) {
    BasicBlock *Leave = newBlock(), *Rest = newBlock();
    B.CreateCondBr(Condition, Leave, Rest);
    B.SetInsertPoint(Leave);
    Before();
    B.CreateRet(B.getInt64(0));
    B.SetInsertPoint(Rest);
  }

  void liftInstruction() {
    if (I.isAlu())
      write(I.Destination, compute());
    else if (I.isJump())
      liftJump();
    else if (I.isWide())
      write(I.Destination,
            B.getInt64(I.Source
                           ? abi::executor::FunctionsAt + Code.targetOf(Slot)
                           : uint64_t(Code.Slots[Slot + 1].Immediate) << 32 |
                                 uint32_t(I.Immediate)));
    else if (I.kind() == Class::Ld)
      liftPacketLoad();
    else if (I.mode() == Mode::Atomic)
      liftAtomic();
    else
      liftAccess();
  }

  Value *divide(Value *X, Value *Y) {
    Type *T = X->getType();
    bool IsSigned = I.Offset, IsQuotient = I.alu() == Alu::Div;
    Value *ByZero = B.CreateIsNull(Y);
    Value *ByMinusOne = IsSigned
                            ? B.CreateICmpEQ(Y, Constant::getAllOnesValue(T))
                            : B.getFalse();
    Value *Safe = B.CreateSelect(B.CreateOr(ByZero, ByMinusOne),
                                 ConstantInt::get(T, 1), Y);
    if (!IsQuotient)
      return B.CreateSelect(
          ByZero, X, IsSigned ? B.CreateSRem(X, Safe) : B.CreateURem(X, Safe));
    Value *Quotient = IsSigned ? B.CreateSDiv(X, Safe) : B.CreateUDiv(X, Safe);
    return B.CreateSelect(ByZero, Y,
                          B.CreateSelect(ByMinusOne, B.CreateNeg(X), Quotient));
  }

  Value *compute() {
    if (I.alu() == Alu::End) {
      Value *X = read(I.Destination, I.Immediate);
      return I.byRegister() || I.bits() == 64
                 ? B.CreateUnaryIntrinsic(Intrinsic::bswap, X)
                 : X;
    }
    Value *X = read(I.Destination, I.bits()), *Y = operand();
    switch (I.alu()) {
    case Alu::Add:
      return B.CreateAdd(X, Y);
    case Alu::Sub:
      return B.CreateSub(X, Y);
    case Alu::Mul:
      return B.CreateMul(X, Y);
    case Alu::Div:
    case Alu::Mod:
      return divide(X, Y);
    case Alu::Or:
      return B.CreateOr(X, Y);
    case Alu::And:
      return B.CreateAnd(X, Y);
    case Alu::Xor:
      return B.CreateXor(X, Y);
    case Alu::Lsh:
      return B.CreateShl(X, B.CreateAnd(Y, I.bits() - 1));
    case Alu::Rsh:
      return B.CreateLShr(X, B.CreateAnd(Y, I.bits() - 1));
    case Alu::Arsh:
      return B.CreateAShr(X, B.CreateAnd(Y, I.bits() - 1));
    case Alu::Neg:
      return B.CreateNeg(X);
    default:
      // An offset of one casts between address spaces, of which there is one.
      return I.Offset > 1 ? B.CreateSExt(read(I.Source, I.Offset), Y->getType())
                          : Y;
    }
  }

  Value *condition() {
    if (I.is(Jump::May)) {
      Value *Left = B.CreateLoad(B.getInt64Ty(), Budget);
      B.CreateStore(
          B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Left, B.getInt64(1)),
          Budget);
      return B.CreateIsNull(Left);
    }
    Value *X = read(I.Destination, I.bits()), *Y = operand();
    if (I.is(Jump::Set))
      return B.CreateIsNotNull(B.CreateAnd(X, Y));
    using enum CmpInst::Predicate;
    static const std::map<Jump, CmpInst::Predicate> Predicates = {
        {Jump::Eq, ICMP_EQ},   {Jump::Ne, ICMP_NE},   {Jump::Gt, ICMP_UGT},
        {Jump::Ge, ICMP_UGE},  {Jump::Lt, ICMP_ULT},  {Jump::Le, ICMP_ULE},
        {Jump::Sgt, ICMP_SGT}, {Jump::Sge, ICMP_SGE}, {Jump::Slt, ICMP_SLT},
        {Jump::Sle, ICMP_SLE}};
    return B.CreateICmp(Predicates.at(I.jump()), X, Y);
  }

  void liftJump() {
    if (I.is(Jump::Exit))
      B.CreateRet(read(0));
    else if (I.is(Jump::Call))
      write(0, I.Source == bytecode::LocalCall ? callRoutine() : callHelper());
    else if (I.is(Jump::Always))
      B.CreateBr(Blocks[Code.targetOf(Slot)]);
    else
      B.CreateCondBr(condition(), Blocks[Code.targetOf(Slot)],
                     Blocks[Slot + 1]);
  }

  Value *callRoutine() {
    Value *Deeper = B.CreateAdd(Depth, B.getInt64(1));
    leaveIf(B.CreateICmpUGE(Deeper, B.getInt64(Program.Frames)),
            [&] { serve(B, Call::Overflow, Depth, Depth); });
    SmallVector<Value *> Words = {F.getArg(0), Deeper};
    for (unsigned Number = 1; Number <= ArgumentCount; ++Number)
      Words.push_back(read(Number));
    return B.CreateCall(All.at(Code.targetOf(Slot)), Words);
  }

  Value *callHelper() {
    for (unsigned Index = 0; Index < ArgumentCount; ++Index)
      B.CreateStore(read(Index + 1),
                    fieldAt(B, offsetof(State, Arguments) + 8 * Index));
    return serve(B, Call::Helper, B.getInt64(uint32_t(I.Immediate)), Depth);
  }

  void liftPacketLoad() {
    Value *Offset = immediate(32);
    if (I.mode() == Mode::Ind)
      Offset = B.CreateAdd(Offset, read(I.Source, 32));
    Value *Number = serve(B, Call::Packet, B.CreateZExt(Offset, B.getInt64Ty()),
                          B.getInt64(I.bytes()));
    leaveIf(B.CreateIsNeg(Number), [] {});
    write(0, Number);
  }

  Value *addressFrom(unsigned Base) {
    return B.CreateAdd(read(Base), B.getInt64(int64_t{I.Offset}));
  }

  void accessAt(Value *Pointer) {
    unsigned Bits = 8 * I.bytes();
    bool IsShared =
        Pointer->getType()->getPointerAddressSpace() == ProgramSpace;
    if (I.kind() != Class::Ldx) {
      B.CreateAlignedStore(I.kind() == Class::St ? immediate(Bits)
                                                 : read(I.Source, Bits),
                           Pointer, Align(1), IsShared);
      return;
    }
    Value *Loaded =
        B.CreateAlignedLoad(B.getIntNTy(Bits), Pointer, Align(1), IsShared);
    write(I.Destination, I.mode() == Mode::MemSx
                             ? B.CreateSExt(Loaded, B.getInt64Ty())
                             : Loaded);
  }

  void liftAccess() {
    unsigned Base = I.kind() == Class::Ldx ? I.Source : I.Destination;
    if (std::optional<uint64_t> Place =
            Now.placeOf(I, Base, Program.FrameBytes))
      return accessAt(B.CreatePtrAdd(Frame, B.getInt64(*Place)));
    Value *Address = addressFrom(Base);
    if (Now.Of[Base].Kind == Origin::Elsewhere)
      return accessAt(B.CreatePtrAdd(Zero, Address));

    Value *Place = B.CreateSub(Address, FrameStart);
    BasicBlock *Inside = newBlock(), *Outside = newBlock(), *Rest = newBlock();
    B.CreateCondBr(
        B.CreateICmpULE(Place, B.getInt64(Program.FrameBytes - I.bytes())),
        Inside, Outside);
    for (BasicBlock *Way : {Inside, Outside}) {
      B.SetInsertPoint(Way);
      accessAt(Way == Inside ? B.CreatePtrAdd(Frame, Place)
                             : B.CreatePtrAdd(Zero, Address));
      B.CreateBr(Rest);
    }
    B.SetInsertPoint(Rest);
  }

  void liftAtomic() {
    constexpr AtomicOrdering Order = AtomicOrdering::SequentiallyConsistent;
    unsigned Bits = 8 * I.bytes();
    Align Natural(I.bytes());
    Value *Pointer =
        B.CreatePtrAdd(Zero, addressFrom(I.Immediate == bytecode::LoadAcquire
                                             ? I.Source
                                             : I.Destination));
    if (I.Immediate == bytecode::LoadAcquire) {
      LoadInst *Load =
          B.CreateAlignedLoad(B.getIntNTy(Bits), Pointer, Natural, true);
      Load->setAtomic(AtomicOrdering::Acquire);
      return write(I.Destination, Load);
    }
    Value *X = read(I.Source, Bits);
    if (I.Immediate == bytecode::StoreRelease)
      return B.CreateAlignedStore(X, Pointer, Natural, true)
          ->setAtomic(AtomicOrdering::Release);
    if (I.Immediate == bytecode::CompareExchange)
      return write(0, B.CreateExtractValue(
                          B.CreateAtomicCmpXchg(Pointer, read(0, Bits), X,
                                                Natural, Order, Order),
                          0));
    auto Operation = Alu(I.Immediate >> 4);
    Value *Old =
        B.CreateAtomicRMW(Operation == Alu::Add   ? AtomicRMWInst::Add
                          : Operation == Alu::Or  ? AtomicRMWInst::Or
                          : Operation == Alu::And ? AtomicRMWInst::And
                          : Operation == Alu::Xor ? AtomicRMWInst::Xor
                                                  : AtomicRMWInst::Xchg,
                          Pointer, X, Natural, Order);
    if (I.Immediate & bytecode::Fetch)
      write(I.Source, Old);
  }

  const Flow &Code;
  const abi::executor::Request &Program;
  const Functions &All;
  const Routine &Own;
  Function &F;
  IRBuilder<> B;
  /// The program's address zero.
  Value *Zero = nullptr;
  Value *Depth, *Frame = nullptr, *FrameStart = nullptr, *Budget = nullptr;
  std::array<std::pair<AllocaInst *, AllocaInst *>, bytecode::RegisterCount>
      Registers{};
  std::map<size_t, BasicBlock *> Blocks;

  // Where the lifter is.
  size_t Slot = 0;
  bytecode::Instruction I;
  Origins Now;
};

void defineEntry(Function &Entry, const Flow &Code, const Functions &All) {
  auto NewBlock = [&] {
    return BasicBlock::Create(Entry.getContext(), "", &Entry);
  };
  IRBuilder<> B(NewBlock());
  B.SetCurrentDebugLocation(
      DILocation::get(Entry.getContext(), 0, 0, Entry.getSubprogram()));
  SmallVector<Value *> Words = {Entry.getArg(0), Entry.getArg(2)};
  for (unsigned Index = 0; Index < ArgumentCount; ++Index)
    Words.push_back(B.CreateLoad(
        B.getInt64Ty(), fieldAt(B, offsetof(State, Arguments) + 8 * Index)));
  // The program is not called back, so that its depth is known.
  BasicBlock *Unknown = NewBlock();
  SwitchInst *Choice = B.CreateSwitch(Entry.getArg(1), Unknown);
  for (const auto &[Start, Each] : Code.Routines) {
    if (!Each.IsEntry)
      continue;
    B.SetInsertPoint(NewBlock());
    Choice->addCase(B.getInt64(Start), B.GetInsertBlock());
    Words[1] = Start ? static_cast<Value *>(Entry.getArg(2)) : B.getInt64(0);
    B.CreateRet(B.CreateCall(All.at(Start), Words));
  }
  B.SetInsertPoint(Unknown);
  B.CreateRet(B.getInt64(0));
  Entry.setLinkage(GlobalValue::ExternalLinkage);
}

} // namespace

Function &createFunction(Module &M, const Twine &Name, unsigned Words) {
  Type *Word = Type::getInt64Ty(M.getContext());
  SmallVector<Type *> Parameters(Words + 1, Word);
  Parameters[0] = PointerType::get(M.getContext(), 0);
  Function &F = *Function::Create(FunctionType::get(Word, Parameters, false),
                                  GlobalValue::InternalLinkage, Name, M);
  F.setDoesNotThrow();
  F.addFnAttr("no-builtins");
  F.addFnAttr("probe-stack", "inline-asm");
  return F;
}

void lift(const Flow &Code, const abi::executor::Request &Program,
          TargetMachine &Machine, Module &Into) {
  DIBuilder Debug(Into);
  DIFile *File = Debug.createFile("bytecode", "");
  Debug.createCompileUnit(dwarf::DW_LANG_C, File, "", true, "", 0, "",
                          DICompileUnit::NoDebug);
  auto Create = [&](const Twine &Name, unsigned Words) {
    Function &F = createFunction(Into, Name, Words);
    F.setSubprogram(Debug.createFunction(
        File, F.getName(), "", File, 0,
        Debug.createSubroutineType(Debug.getOrCreateTypeArray({})), 0,
        DINode::FlagZero, DISubprogram::SPFlagDefinition));
    return &F;
  };
  Functions All;
  for (const auto &[Start, Each] : Code.Routines)
    All[Start] = Create("at" + Twine(Start), 1 + ArgumentCount);
  for (auto [Slot, Name] : Program.Symbols)
    if (All.contains(Slot) && All[Slot]->empty())
      defineInHardware(*All[Slot], Name, Machine);
  for (auto [Start, F] : All)
    if (F->empty())
      Lifter(Code, Program, All, Start).run();
  defineEntry(*Create(EntryName, 2), Code, All);
  Debug.finalize();
}

} // namespace het::bpf::translator
