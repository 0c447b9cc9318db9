//===- Options.h - How a program is compiled and run ----------------------===//

#ifndef TENSOROPT_CLIENT_PUBLIC_OPTIONS_H
#define TENSOROPT_CLIENT_PUBLIC_OPTIONS_H

#include "TensorOpt/Runtime/ABI.h"

#include <map>
#include <string>
#include <vector>

namespace tensor_opt::client {

/// Later releases may add fields at the end.
struct CompileOptions {
  /// If empty: `main`, or else the only public function.
  std::string function = {};
  /// Without it there is no fusion, and loops are scalar and on one thread.
  bool optimize = true;
  /// The most threads that compile or run it. 0 means all that there are.
  int threads = 0;
  /// Leaves out the work on known zeros and on elements that nothing reads.
  bool structure = true;
  /// Lets `structure` lose the NaN of a zero times a value that is not finite.
  bool assumeFinite = false;
  /// If not empty, where a CPU's code is kept from one process to the next.
  std::string cacheDir = {};
  /// The functions behind the program's custom calls, by name.
  std::map<std::string, ToptLibraryFunction> customCalls = {};
  /// An older CPU to compile for, such as "x86-64-v3". If empty, this one.
  std::string cpu = {};
  /// The numbers of the arguments whose memory a result may take.
  std::vector<int> donatedArguments = {};
  /// If not empty, a file of schedules, such as `tensor-opt --tune` writes.
  std::string schedules = {};
  /// The typical sizes of each parameter that has dynamic ones, or of every
  /// parameter. They steer the general code's schedules, and are no limit.
  std::vector<std::vector<int64_t>> estimates = {};
  /// Lets debuggers and profilers name the source of a CPU's code.
  bool lineTables = false;
};

} // namespace tensor_opt::client

#endif // TENSOROPT_CLIENT_PUBLIC_OPTIONS_H
