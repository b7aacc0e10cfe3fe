#include "runtime/storage/Descriptors.h"
#include "runtime/DeviceTable.h"
#include "runtime/Threads.h"

namespace het::runtime::storage {

static thread_local const Request *Current = nullptr;

/// One lock for all of it, which is never held during I/O.
struct Table {
  static constexpr size_t MaxThreads = 32;
  using Lock = std::unique_lock<std::mutex>;

  static Table *&instance() {
    // The child of a fork has none of the threads, and starts afresh.
    static Table *Own = [] {
      pthread_atfork(nullptr, nullptr, [] { instance() = new Table; });
      return new Table;
    }();
    return Own;
  }

  std::shared_ptr<Opened> find(het_descriptor Id) const {
    auto Found = All.find(Id);
    if (Found == All.end())
      throw Error(
          HET_ERROR_INVALID,
          "this descriptor is closed, or belongs to the parent process");
    return Found->second;
  }

  static bool canStart(const Opened &Each) {
    return !Each.Waiting.empty() &&
           (Each.Running.empty() ||
            (!Each.Waiting.front()->Changes && !Each.Running.front()->Changes &&
             !Each.Store->isPipe()));
  }

  void offer(const std::shared_ptr<Opened> &Each) {
    if (Each->IsQueued || !canStart(*Each))
      return;
    if (Ready.size() >= Idle && Threads < MaxThreads) {
      try {
        startThread("het-storage", [this] { serve(); }).detach();
        ++Threads;
      } catch (const std::system_error &) {
        if (!Threads)
          throw;
      }
    }
    Ready.push_back(Each);
    Each->IsQueued = true;
    HasWork.notify_one();
  }

  [[noreturn]] void serve() {
    for (Lock Held(Mutex);;) {
      ++Idle;
      HasWork.wait(Held, [&] { return !Ready.empty(); });
      --Idle;
      std::shared_ptr<Opened> Each = std::move(Ready.front());
      Ready.pop_front();
      Each->IsQueued = false;
      if (!canStart(*Each))
        continue;
      std::shared_ptr<Request> Work =
          Each->Running.emplace_back(std::move(Each->Waiting.front()));
      Each->Waiting.pop_front();
      offer(Each);
      Held.unlock();
      Current = Work.get();
      run(*Each, *Work);
      Held.lock();
      std::erase(Each->Running, Work);
      ++Idle; // So that it starts no thread for what this one will take.
      finish(Each, Work);
      --Idle;
    }
  }

  static void run(Opened &Each, Request &Work) try {
    Work.stopIfCancelled();
    Work.Result = std::exchange(Work.Run, nullptr)(Each, Work);
  } catch (const Error &Cause) {
    Work.Failure = Cause;
  } catch (const std::bad_alloc &) {
    Work.Failure = Error(HET_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception &Cause) {
    Work.Failure = Error(HET_ERROR_IO, Cause.what());
  }

  void finish(const std::shared_ptr<Opened> &Each,
              const std::shared_ptr<Request> &Work) {
    if (Work->Changes && Work->Failure &&
        Work->Failure->code() != HET_ERROR_CANCELLED) {
      while (!Each->Failed.empty() && Each->Failed.back()->Reported)
        Each->Failed.pop_back();
      Each->Failed.push_back(Work);
    }
    Work->Finished = true;
    Work->Finished.notify_all();
    offer(Each);
    Quiet.notify_all();
  }

  void cancel(Request &Work) {
    Work.Cancelled = true;
    std::shared_ptr<Opened> Each = Work.Owner.lock();
    if (!Each)
      return;
    auto Place =
        std::ranges::find(Each->Waiting, &Work, &std::shared_ptr<Request>::get);
    if (Place == Each->Waiting.end())
      return;
    std::shared_ptr<Request> Kept = std::move(*Place);
    Each->Waiting.erase(Place);
    run(*Each, Work);
    finish(Each, Kept);
  }

  std::shared_ptr<Request> submit(het_descriptor Id, bool Changes,
                                  Request::Body Run) {
    auto Work = std::make_shared<Request>(std::move(Run), Changes);
    Lock Held(Mutex);
    std::shared_ptr<Opened> Each = find(Id);
    if (Changes && !Each->IsWritable)
      throw Each->Store->error(HET_ERROR_INVALID,
                               "it is open for reading only");
    Work->Owner = Each;
    Each->Waiting.push_back(Work);
    try {
      offer(Each);
    } catch (...) {
      Each->Waiting.pop_back();
      throw;
    }
    return Work;
  }

  void close(Lock Held, het_descriptor Id, bool Cancel) {
    std::shared_ptr<Opened> Each = find(Id);
    All.erase(Id);
    if (Cancel) {
      for (const auto &Work : Each->Running)
        Work->Cancelled = true;
      for (const auto &Work : Each->Waiting)
        Work->Cancelled = true;
    }
    Quiet.wait(Held,
               [&] { return Each->Waiting.empty() && Each->Running.empty(); });
    Held.unlock();
    // Both go now, and not on whichever thread is the last to let go of it.
    DeviceReference Target = std::move(Each->Target);
    std::unique_ptr<Namespace> Store = std::move(Each->Store);
    // A zoned file's write pointers would be lost.
    if (Each->IsWritable && Store->describe().kind == HET_NAMESPACE_ZONED)
      Store->flush();
    Each->reportLostChanges();
  }

  bool retain(het_descriptor Id) {
    Lock Held(Mutex);
    return All.contains(Id) && ++All[Id]->References;
  }

  void release(het_descriptor Id) {
    if (Lock Held(Mutex); All.contains(Id) && !--All[Id]->References)
      close(std::move(Held), Id, false);
  }

  static void reportLostChanges(Opened &Each) {
    constexpr std::string_view Prefix = "an earlier write failed: ";
    for (const auto &Work : std::exchange(Each.Failed, {}))
      if (std::string Text = Work->Failure->what(); !Work->Reported)
        throw Error(Work->Failure->code(), Text.starts_with(Prefix)
                                               ? Text
                                               : std::string(Prefix) + Text);
  }

  std::mutex Mutex;
  std::condition_variable HasWork, Quiet;
  std::unordered_map<het_descriptor, std::shared_ptr<Opened>> All;
  /// Those whose next request can start.
  std::deque<std::shared_ptr<Opened>> Ready;
  size_t Threads = 0, Idle = 0;
};

uint64_t Request::wait() {
  join();
  Reported = true;
  if (Failure)
    throw Error(*Failure);
  return Result;
}

void Request::cancel() {
  std::scoped_lock Lock(Table::instance()->Mutex);
  Table::instance()->cancel(*this);
}

void Request::stopIfCancelled() const {
  if (Cancelled)
    throw Error(HET_ERROR_CANCELLED, "the request was cancelled");
}

void stopIfCancelled() {
  if (Current)
    Current->stopIfCancelled();
}

void Opened::reportLostChanges() {
  std::scoped_lock Lock(Table::instance()->Mutex);
  Table::reportLostChanges(*this);
}

DeviceReference referTo(Handle *Given) {
  if (!Given)
    return DeviceReference(new Handle(openDevice("")));
  Given->retain();
  return DeviceReference(Given);
}

std::unique_ptr<Namespace>
openNamespace(Handle &Target, const std::string &Name, unsigned Access) {
  openFlags(Access);
  if (auto Remote = openRemote(*Target.device().Driver, Name, Access))
    return Remote;
  if (Name.starts_with("kv:"))
    return openKeyValue(Name.substr(3), Access);
  if (Name.starts_with("zoned:"))
    return openZonedFile(Name.substr(6), Access);
  return openPath(Name, Access);
}

het_descriptor addDescriptor(DeviceReference Target,
                             std::unique_ptr<Namespace> Store,
                             bool IsWritable) {
  static std::atomic<het_descriptor> Last = 0;
  auto Made = std::make_shared<Opened>();
  Made->Target = std::move(Target);
  Made->Store = std::move(Store);
  Made->IsWritable = IsWritable;
  std::scoped_lock Lock(Table::instance()->Mutex);
  return Table::instance()->All.emplace(++Last, std::move(Made)).first->first;
}

het_descriptor openDescriptor(Handle *Target, const std::string &Name,
                              unsigned Access) {
  DeviceReference Device = referTo(Target);
  std::unique_ptr<Namespace> Store = openNamespace(*Device, Name, Access);
  return addDescriptor(std::move(Device), std::move(Store), Access);
}

std::shared_ptr<Request> submit(het_descriptor Id, bool Changes,
                                Request::Body Run) {
  return Table::instance()->submit(Id, Changes, std::move(Run));
}

void closeDescriptor(het_descriptor Id, bool Cancel) {
  Table::instance()->close(Table::Lock(Table::instance()->Mutex), Id, Cancel);
}

bool retainDescriptor(het_descriptor Id) {
  return Table::instance()->retain(Id);
}
void releaseDescriptor(het_descriptor Id) { Table::instance()->release(Id); }

} // namespace het::runtime::storage
