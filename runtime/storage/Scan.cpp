#include "runtime/storage/Scan.h"

#include <format>

namespace het::runtime::storage {

/// It stays in the cache between the read and the kernel.
constexpr size_t UsualChunkBytes = 1 << 20;
/// Copying is several times faster between like places in cache lines.
constexpr size_t LineBytes = 64;
/// For that, for a last delimiter, and for kernels that read whole words.
constexpr size_t PaddingBytes = 3 * LineBytes;

DeviceBuffer::~DeviceBuffer() try {
  if (Start)
    Owner.release(Start);
} catch (const std::exception &) { // The device is lost, and its memory too.
  return;
}

char *DeviceBuffer::ensure(size_t Bytes) {
  if (Bytes > Size) {
    if (Start)
      Owner.release(std::exchange(Start, nullptr));
    // Chunks differ a little in size.
    Bytes += Bytes / 16;
    Size = 0;
    Start = Owner.allocate(Bytes, 1);
    Size = Bytes;
  }
  return static_cast<char *>(Start);
}

void Scan::check(het_status Status) {
  if (Status == HET_OK)
    return;
  Error Failure(Status, het_error_message());
  Failure.FaultAddress = het_error_address();
  throw Error(Failure);
}

void Scan::took(size_t Bytes) {
  if (IsLoadedRemotely)
    From.Target->device().Driver->countRead(Bytes);
}

uint64_t Scan::run(uint64_t Start) try {
  if (Framing.bytes > MaxRecordBytes)
    throw Error(HET_ERROR_INVALID,
                std::format("a record has from 1 to {} bytes", MaxRecordBytes));
  uint64_t Size = From.Store->describe().bytes;
  std::vector<abi::Extent> Parts = From.Store->contents();
  for (auto [Begin, End] : Parts)
    Work.TotalBytes += std::min(End, Size) - Begin;
  // One byte more shows where the end is. Some files say that they are empty.
  ChunkBytes = Size ? std::min(UsualChunkBytes, Size + 1) : UsualChunkBytes;
  if (Framing.bytes)
    ChunkBytes =
        (ChunkBytes + Framing.bytes - 1) / Framing.bytes * Framing.bytes;
  Work.DoneBytes = Start;
  for (auto [Begin, End] : Parts)
    scanExtent({std::max(Begin, Start), End});
  for (unsigned Each = 0; Each < Slots; ++Each)
    retire((Next + Each) % Slots);
  return Work.DoneBytes;
} catch (...) {
  std::exception_ptr Failure = std::current_exception();
  for (InFlight &Each : Flying) {
    het_event_cancel(Each.Done);
    het_event_wait(Each.Done);
    het_event_release(std::exchange(Each.Done, nullptr));
  }
  std::rethrow_exception(Failure);
}

size_t Scan::wholeRecords(Buffer Bytes) {
  if (Framing.bytes)
    return Bytes.size();
  const auto *Last = static_cast<char *>(
      memrchr(Bytes.data(), Framing.delimiter, Bytes.size()));
  size_t Whole = Last ? Last + 1 - Bytes.data() : 0;
  took(Bytes.size() - Whole);
  return Whole;
}

void Scan::scanExtent(abi::Extent Part) {
  for (bool IsLast = false; !IsLast && !Part.empty();) {
    Work.stopIfCancelled();
    retire(Next);
    Buffer Text(Texts[Next].ensure(ChunkBytes + PaddingBytes) +
                    Part.Begin % LineBytes,
                std::min(ChunkBytes, Part.End - Part.Begin));
    size_t Got = 0;
    std::tie(Got, IsLoadedRemotely) = From.Store->load(Part.Begin, Text);
    Text = Text.first(prepare(Text.first(Got)));
    IsLast = Text.size() < ChunkBytes || Text.size() == Part.End - Part.Begin;
    size_t Whole = IsLast ? Text.size() : wholeRecords(Text);
    if (!Whole && !IsLast) {
      if (ChunkBytes > MaxRecordBytes)
        throw From.Store->error(
            HET_ERROR_DATA,
            std::format("the record at byte {} is longer than {} MiB",
                        Part.Begin, MaxRecordBytes >> 20));
      ChunkBytes = std::min(2 * ChunkBytes, MaxRecordBytes + 1);
    }
    if (!Whole)
      continue;
    het_chunk Chunk{Text.data(), Whole, Part.Begin};
    if (!Framing.bytes && Text[Whole - 1] != Framing.delimiter)
      Text.data()[Chunk.bytes++] = Framing.delimiter;
    Flying[Next] = {Chunk, launch(Chunk, Next)};
    Next = (Next + 1) % Slots;
    Part.Begin += Whole;
    Work.DoneBytes += Whole;
  }
}

void Scan::retire(unsigned Slot) {
  if (auto [Chunk, Done] = std::exchange(Flying[Slot], {}); Chunk.data) {
    het_status Status = het_event_wait(Done);
    het_event_release(Done);
    check(Status);
    finish(Chunk, Slot);
  }
}

} // namespace het::runtime::storage
