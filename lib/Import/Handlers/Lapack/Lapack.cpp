//===- Lapack.cpp - JAX's linear algebra calls ----------------------------===//
//
// A call that has a topt op becomes that op. The others become calls of
// `topt_lapack`, which trusts the shapes that are checked here.
//
//===----------------------------------------------------------------------===//

#include "Import/Handlers/Lapack/Lapack.h"

#include "Import/Handlers/Lapack/CallSite.h"
#include "TensorOpt/Import/Registry.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::topt;

static void addCall(ImportRegistry &registry, const LapackTarget &target,
                    const std::string &name, StringRef elements) {
  registry.addCustomCall(
      name, [=, &target](Operation *op, RewriterBase &rewriter) {
        LapackCallSite site(op, rewriter, name);
        if (failed(site.inspect(target.rank)))
          return failure();
        std::optional<Element> element = getLapackElement(site.element);
        if (!element || !elements.contains(static_cast<char>(*element)))
          return site.fail(
              llvm::formatv("takes no elements of type {0}", site.element));
        return target.handler(site);
      });
}

static void addCalls(ImportRegistry &registry, const LapackTarget &target) {
  for (StringRef name : target.wholeNames)
    if (!name.empty())
      addCall(registry, target, name.str(), target.elements);
  if (target.name.empty())
    return;
  auto addTyped = [&](StringRef letter, StringRef name) {
    addCall(registry, target, ("lapack_" + letter + name + "_ffi").str(),
            letter);
  };
  for (StringRef letter : {"s", "d"})
    addTyped(letter, target.name);
  for (StringRef letter : {"c", "z"})
    addTyped(letter,
             target.complexName.empty() ? target.name : target.complexName);
}

void topt::addLapackCalls(ImportRegistry &registry) {
  for (ArrayRef<LapackTarget> targets :
       {getSolveTargets(), getOrthogonalTargets()})
    for (const LapackTarget &target : targets)
      addCalls(registry, target);
}
