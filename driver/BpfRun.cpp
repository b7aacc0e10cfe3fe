#include "driver/BpfRun.h"

#include "driver/BpfBytes.h"
#include "runtime/Error.h"
#include "targets/bpf/bytecode/Format.h"
#include "targets/bpf/executor/environment/Event.h"
#include "targets/bpf/executor/environment/Instance.h"
#include "targets/bpf/executor/environment/MapKinds.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace het::runtime::bpf::executor;
using llvm::outs;
using llvm::StringRef;

namespace het {
namespace {

[[noreturn]] void refuse(const std::string &Why) {
  throw runtime::Error(HET_ERROR_INVALID, Why);
}

struct Command {
  /// An object's path, or bare bytecode's memory.
  std::optional<std::string> Operand;
  std::string Program, Packet, Context;
  std::vector<StringRef> Presets;
  uint32_t Repeat = 1;
  Settings Options{llvm::sys::path::parent_path(
                       llvm::sys::fs::getMainExecutable("het", nullptr))
                       .str() +
                   "/../lib/het"};
};

Command parseCommand(llvm::ArrayRef<const char *> Words) {
  Command Parsed;
  for (StringRef Word : Words) {
    if (auto Device = bytecode::profileOfFlag(Word)) {
      if (!*Device)
        refuse(Device->error());
      Parsed.Options.Device = **Device;
    } else if (Word.consume_front("--program=")) {
      Parsed.Program = Word;
    } else if (Word.consume_front("--packet=")) {
      Parsed.Packet = parseBytes(Word, "--packet");
    } else if (Word.consume_front("--context=")) {
      Parsed.Context = parseBytes(Word, "--context");
    } else if (Word.consume_front("--set=")) {
      Parsed.Presets.push_back(Word);
    } else if (Word.consume_front("--repeat=")) {
      if (Word.getAsInteger(10, Parsed.Repeat) || !Parsed.Repeat)
        refuse("--repeat must be from 1 to 2^32 - 1, not '" + Word.str() + "'");
    } else if (Word.consume_front("--timeout=")) {
      Parsed.Options.Seconds = positiveNumber(Word, "--timeout");
    } else if (Word.starts_with("-")) {
      refuse("unknown option '" + Word.str() +
             "'; there are --program=NAME, --packet=BYTES, --context=BYTES, "
             "--set=VARIABLE=BYTES, --set=MAP[BYTES]=BYTES, --repeat=N, "
             "--timeout=SECONDS, --bpf-profile=P and --bpf-groups=LIST");
    } else if (std::exchange(Parsed.Operand, Word)) {
      refuse("give one object, or the memory as one word");
    }
  }
  return Parsed;
}

/// The conformance suite's protocol.
void runBytecode(const Command &Given, std::string_view Memory) {
  if (!(Given.Program + Given.Packet + Given.Context).empty() ||
      !Given.Presets.empty())
    refuse("--program, --packet, --context and --set need an object");
  auto Input = llvm::MemoryBuffer::getSTDIN();
  std::optional<std::string> Bytes =
      Input ? parseHex((*Input)->getBuffer()) : std::nullopt;
  if (!Bytes)
    refuse("standard input is not bytecode as pairs of hex digits");
  std::vector<bytecode::Instruction> Slots(Bytes->size() /
                                           sizeof(bytecode::Instruction));
  if (Bytes->size() % sizeof Slots[0])
    refuse(formatText("the bytecode has {} bytes, and an instruction has 8",
                      Bytes->size()));
  Bytes->copy(reinterpret_cast<char *>(Slots.data()), Bytes->size());
  outs() << formatText("{:x}\n", testRun(Program(Slots, Given.Options),
                                         {Memory, {}, Given.Repeat})
                                     .Result);
}

std::string parseSized(StringRef Text, size_t Size, const std::string &What) {
  std::string Bytes = parseBytes(Text, What);
  if (Bytes.size() != Size)
    refuse(formatText("{} has {} bytes, but '{}' has {}", What, Size,
                      Text.str(), Bytes.size()));
  return Bytes;
}

void preset(Instance &Loaded, StringRef Assignment) {
  auto [Place, Value] = Assignment.split('=');
  if (!Assignment.contains('='))
    refuse("--set takes VARIABLE=BYTES or MAP[BYTES]=BYTES");
  if (!Place.consume_back("]")) {
    std::span Memory = Loaded.variable(Loaded.File->variable(Place));
    parseSized(Value, Memory.size(), "variable '" + Place.str() + "'")
        .copy(reinterpret_cast<char *>(Memory.data()), Memory.size());
    return;
  }
  auto [Name, KeyText] = Place.split('[');
  std::shared_ptr<Map> Into = Loaded.map(Loaded.File->map(Name));
  std::string Of = " of map '" + Name.str() + "'",
              Key = parseSized(KeyText, Into->Shape.KeySize, "a key" + Of);
  int Result = 0;
  if (auto *Holder = dynamic_cast<MemberMap *>(Into.get()))
    Result = Holder->set(
        Key,
        Holder->Shape.Type == BPF_MAP_TYPE_PROG_ARRAY
            ? MemberMap::Member{Loaded.program(Loaded.File->program(Value))}
            : MemberMap::Member{{}, Loaded.map(Loaded.File->map(Value))});
  else
    Result = Into->update(
        Key, parseSized(Value, Into->Shape.ValueSize, "a value" + Of), 0, {});
  if (Result)
    refuse(formatText("cannot set {}]: {}", Place.str(),
                      Result == -E2BIG || Result == -ENOSPC
                          ? "the map has no room for it"
                          : runtime::errorText(-Result)));
}

const bytecode::Function &chooseProgram(const ObjectFile &File,
                                        std::string_view Name) {
  const std::vector<bytecode::Function> &All = File.Parsed.Functions;
  if (!Name.empty())
    return File.program(Name);
  // Hand-written code may have nothing but .text.
  if (All.size() == 1)
    return All.front();
  std::vector<StringRef> Names;
  for (const bytecode::Function &Each : All)
    if (Each.IsProgram)
      Names.emplace_back(Each.Name);
  if (Names.size() != 1)
    refuse(Names.empty() ? "the object has no programs"
                         : "choose a program with --program=NAME: " +
                               llvm::join(Names, ", "));
  return File.program(Names.front());
}

std::string_view verdictName(Context Kind, uint32_t Result) {
  static constexpr std::string_view
      Xdp[] = {"XDP_ABORTED", "XDP_DROP", "XDP_PASS", "XDP_TX", "XDP_REDIRECT"},
      Tc[] = {"TC_ACT_UNSPEC", "TC_ACT_OK",     "TC_ACT_RECLASSIFY",
              "TC_ACT_SHOT",   "TC_ACT_PIPE",   "TC_ACT_STOLEN",
              "TC_ACT_QUEUED", "TC_ACT_REPEAT", "TC_ACT_REDIRECT"};
  if (Kind == Context::Xdp && Result < std::size(Xdp))
    return Xdp[Result];
  return Kind == Context::Tc && Result + 1 < std::size(Tc) ? Tc[Result + 1]
                                                           : "";
}

void printOutput(const Command &Given, Context Kind, const TestOutput &Output) {
  outs() << "result: " << int32_t(Output.Result);
  if (std::string_view Name = verdictName(Kind, Output.Result); !Name.empty())
    outs() << " (" << Name << ')';
  outs() << '\n';
  if (!Output.Redirect.empty())
    outs() << "redirect: " << Output.Redirect << '\n';
  if (hasPacket(Kind))
    outs() << "packet: " << spellHex(Output.Packet) << '\n';
  if (!Given.Context.empty() && Kind != Context::Trace && Kind != Context::Xdp)
    outs() << "context: " << spellHex(Output.Context) << '\n';
  if (Given.Repeat > 1)
    outs() << "time: " << Output.Nanoseconds << " ns\n";
}

/// Leaves out an array's zeros, and those of processors.
void printEntries(Map &From) {
  bool IsArray = From.Shape.Type == BPF_MAP_TYPE_ARRAY ||
                 From.Shape.Type == BPF_MAP_TYPE_PERCPU_ARRAY;
  std::map<std::string, std::string> Sorted;
  for (auto Key = From.nextKey({}); Key; Key = From.nextKey(*Key)) {
    std::string Copies = From.lookup(*Key).value_or(""), Text;
    for (size_t At = 0; At < Copies.size(); At += From.Shape.ValueSize)
      if (StringRef Value = StringRef(Copies).substr(At, From.Shape.ValueSize);
          Value.find_first_not_of('\0') != Value.npos)
        Text += " " + spellBytes(Value);
    if (Text.empty() && IsArray)
      continue;
    if (Text.empty())
      Text = " " + spellBytes(Copies.substr(0, From.Shape.ValueSize));
    // Numbers sort by their last byte first.
    std::string Order = *Key, Spelled = spellBytes(*Key);
    if (Spelled.contains(':'))
      std::ranges::reverse(Order);
    Sorted[Order] = formatText("{}[{}] ={}\n", From.Shape.Name, Spelled, Text);
  }
  for (const auto &[Order, Line] : Sorted)
    outs() << Line;
}

void printMap(Map &From) {
  auto *Records = dynamic_cast<RecordMap *>(&From);
  auto *Queue = dynamic_cast<QueueMap *>(&From);
  if (!Records && !Queue)
    return printEntries(From);
  while (auto Next = Records ? Records->pop() : Queue->next(true))
    outs() << From.Shape.Name << ": " << spellBytes(*Next) << '\n';
}

void printState(Instance &Loaded) {
  const bytecode::Object &File = Loaded.File->Parsed;
  for (const bytecode::MapDefinition &Each : File.Maps)
    if (!Each.IsData && Loaded.hasMade(Each))
      printMap(*Loaded.map(Each));
  for (const bytecode::Symbol &Each : File.Symbols)
    if (const bytecode::MapDefinition *Home = Loaded.File->homeOf(Each);
        Home && Loaded.hasMade(*Home) && !(Home->Flags & bytecode::ReadOnlyMap))
      outs() << Each.Name << " = " << spellBytes(asText(Loaded.variable(Each)))
             << '\n';
}

void runObject(Command &Given) {
  Given.Options.Print = [](StringRef Text) {
    outs() << "printk: " << Text.rtrim('\n') << '\n';
  };
  Instance Loaded(ObjectFile::open(*Given.Operand), Given.Options);
  std::shared_ptr<const Program> Code =
      Loaded.program(chooseProgram(*Loaded.File, Given.Program));
  if (hasPacket(Code->Kind) && Given.Packet.empty())
    refuse("this program needs a packet; give one with --packet=BYTES");
  for (StringRef Each : Given.Presets)
    preset(Loaded, Each);
  printOutput(Given, Code->Kind,
              testRun(*Code, {Given.Packet, Given.Context, Given.Repeat}));
  printState(Loaded);
}

} // namespace

llvm::Error runBpf(llvm::ArrayRef<const char *> Words) {
  try {
    Command Given = parseCommand(Words);
    if (auto Memory = parseHex(Given.Operand.value_or("")))
      runBytecode(Given, *Memory);
    else
      runObject(Given);
    return llvm::Error::success();
  } catch (const std::exception &Why) {
    outs().flush();
    return llvm::createStringError(llvm::Twine(Why.what()));
  }
}

} // namespace het
