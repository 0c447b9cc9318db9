//===- Execute.cpp - Running a program on buffers -------------------------===//

#include "PJRT/Buffer.h"
#include "PJRT/Client.h"
#include "PJRT/Event.h"
#include "PJRT/Executable.h"
#include "PJRT/Hooks.h"
#include "PJRT/Serve.h"

#include "llvm/ADT/BitVector.h"

#include <chrono>

namespace tensor_opt::pjrt {

using Elements = llvm::SmallVector<std::shared_ptr<void>, 8>;

static Elements holdArguments(const Signature &signature, const Place &place,
                              llvm::ArrayRef<PJRT_Buffer *> given) {
  check(signature.checkArgumentCount(given.size()));
  Elements held;
  for (auto [i, buffer] : llvm::enumerate(given)) {
    check(signature.checkArgument(i, buffer->shape));
    require(buffer->place == place,
            "argument {0} is a buffer on {1}, but the program runs on {2}", i,
            kTargetNames[int(buffer->place.target)],
            kTargetNames[int(place.target)]);
    held.push_back(buffer->hold());
  }
  return held;
}

/// Those that the program marks, but for any that this call keeps.
static llvm::BitVector findDonated(const Program &program,
                                   const PJRT_ExecuteOptions *options,
                                   llvm::ArrayRef<PJRT_Buffer *> given) {
  llvm::BitVector donated(given.size());
  for (size_t i : llvm::seq(given.size()))
    donated[i] = program.executable->getSignature().annotations[i].isDonor;
  if (donated.none())
    return donated;
  if (options && options->struct_size >= sizeof(*options))
    for (int64_t kept :
         llvm::ArrayRef(options->non_donatable_input_indices,
                        options->num_non_donatable_input_indices))
      if (uint64_t(kept) < donated.size())
        donated.reset(kept);

  llvm::SmallDenseMap<PJRT_Buffer *, size_t, 16> firstUses;
  for (auto [i, buffer] : llvm::enumerate(given)) {
    size_t first = firstUses.try_emplace(buffer, i).first->second;
    require(first == i || !(donated[first] || donated[i]),
            "Attempt to donate the same buffer twice, or to donate and also "
            "use it, in Execute(): "
            "it is arguments {0} and {1}",
            first, i);
  }
  return donated;
}

static void run(Program &program, const SizedCode &code, void *const *buffers) {
  auto start = std::chrono::steady_clock::now();
  if (program.mayBeLong.load(std::memory_order_relaxed))
    Hooks::get().runStoppably([&](const volatile int32_t *stop) {
      check(code.runPlaced(buffers, stop));
    });
  else
    check(code.runPlaced(buffers));
  auto elapsed = std::chrono::steady_clock::now() - start;
  program.mayBeLong.store(code.getCode().hasUnboundedLoop() ||
                              elapsed > kInterruptibleCall,
                          std::memory_order_relaxed);
  if (&code == &program.code)
    program.recurrence.addTime(elapsed);
}

/// On the caller's thread: handing a small program to another costs more than
/// running it.
void serve(PJRT_LoadedExecutable_Execute_Args &args) {
  require(!args.executable->isDeleted, "the executable has been deleted");
  require(args.num_devices == 1,
          "a program runs on one device, but has arguments for {0}",
          args.num_devices);
  Program &program = *args.executable->program;
  const Signature &signature = program.code.getCode().getSignature();
  llvm::ArrayRef<PJRT_Buffer *> given(
      args.num_args ? args.argument_lists[0] : nullptr, args.num_args);
  const Place &place = program.device.place;
  Elements held = holdArguments(signature, place, given);
  llvm::BitVector donated = findDonated(program, args.options, given);
  std::optional<SizedCode> faster = program.recurrence.find(given);
  const SizedCode &code = faster ? *faster : program.code;

  // A donor's memory is written only if nobody else could see that: not its
  // lender, a numpy view, or a call on another thread.
  auto canReuseDonor = [&](size_t result, long holders) {
    std::optional<size_t> donor = code.getCode().getDonor(result);
    return donor && donated[*donor] && !given[*donor]->isBorrowed &&
           held[*donor].use_count() == holders;
  };
  auto allocate = [&](size_t result) {
    return valueOf(place.allocate(signature.results[result])).memory;
  };
  // Allocating comes first, so that running out of memory loses no argument.
  for (size_t i : llvm::seq(signature.results.size()))
    held.push_back(canReuseDonor(i, /*holders=*/2) ? nullptr : allocate(i));
  for (unsigned i : donated.set_bits())
    given[i]->take();
  // Another thread may have got a share just before the buffer let go.
  for (size_t i : llvm::seq(signature.results.size())) {
    std::optional<size_t> donor = code.getCode().getDonor(i);
    if (std::shared_ptr<void> &elements = held[given.size() + i];
        donor && !elements)
      elements = canReuseDonor(i, /*holders=*/1) ? held[*donor] : allocate(i);
  }
  // Orders the others' last reads before our writes.
  std::atomic_thread_fence(std::memory_order_acquire);

  run(program, code, llvm::map_to_vector<16>(held, [](const auto &elements) {
                       return elements.get();
                     }).data());
  for (auto [i, shape] : llvm::enumerate(signature.results))
    args.output_lists[0][i] =
        new PJRT_Buffer({place, shape, std::move(held[given.size() + i])},
                        program.results.memories[i],
                        program.results.types[i] == PJRT_Buffer_Type_TOKEN);
  if (args.device_complete_events)
    args.device_complete_events[0] = getReadyEvent();
}

/// A context holds data for custom calls, which reach us by other ways.
void serve(PJRT_ExecuteContext_Create_Args &args) {
  static char unused;
  args.context = &unused;
}

void serve(PJRT_ExecuteContext_Destroy_Args &) {}

} // namespace tensor_opt::pjrt
