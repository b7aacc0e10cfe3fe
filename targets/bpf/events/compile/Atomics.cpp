// BPF has no fence, and has load-acquire and store-release only from Linux
// 6.15. After optimisation, x86-64 orders plain accesses well enough, except
// for a store before a load.
//
//   %v = load atomic %p acquire        %v = load volatile %p
//                                      fence singlethread
//
//   fence seq_cst                      atomicrmw xchg %local, 0 seq_cst

#include "targets/bpf/events/compile/Steps.h"

using namespace llvm;

namespace het::bpf::events {

constexpr AtomicOrdering FullOrder = AtomicOrdering::SequentiallyConsistent;

void lowerAtomics(Function &F) {
  Value *Local = nullptr;
  auto OrderBefore = [&](Instruction *I, bool IsFull) {
    IRBuilder<> B(I);
    B.CreateFence(FullOrder, SyncScope::SingleThread);
    if (!IsFull)
      return;
    if (!Local) {
      IRBuilder<> Entry(&F.getEntryBlock().front());
      Local = Entry.CreateAlloca(B.getInt64Ty());
      Entry.CreateStore(B.getInt64(0), Local);
    }
    B.CreateAtomicRMW(AtomicRMWInst::Xchg, Local, B.getInt64(0), Align(8),
                      FullOrder);
  };

  SmallVector<Instruction *> Atomics;
  for (Instruction &I : instructions(F))
    if (I.isAtomic())
      Atomics.push_back(&I);
  for (Instruction *I : Atomics)
    if (auto *Load = dyn_cast<LoadInst>(I)) {
      if (isAcquireOrStronger(Load->getOrdering()))
        OrderBefore(Load->getNextNode(), false);
      Load->setAtomic(AtomicOrdering::NotAtomic);
      Load->setVolatile(true);
    } else if (auto *Store = dyn_cast<StoreInst>(I)) {
      if (isReleaseOrStronger(Store->getOrdering()))
        OrderBefore(Store, false);
      if (Store->getOrdering() == FullOrder)
        OrderBefore(Store->getNextNode(), true);
      Store->setAtomic(AtomicOrdering::NotAtomic);
      Store->setVolatile(true);
    } else if (auto *Fence = dyn_cast<FenceInst>(I)) {
      OrderBefore(Fence,
                  Fence->getOrdering() == FullOrder &&
                      Fence->getSyncScopeID() != SyncScope::SingleThread);
      Fence->eraseFromParent();
    }
}

} // namespace het::bpf::events
