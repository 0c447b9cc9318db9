//===- Marks.h - What a phase tells a later one about an op ---------------===//
//
// These are discardable attributes, for ops that can have no field for them.
// Topt/Marks.cpp verifies each one's type, and the op that carries it. ODS's
// `discardableAttrs` would make them members of a public class.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_DIALECT_MARKS_H
#define TENSOROPT_DIALECT_MARKS_H

#include "mlir/IR/Operation.h"

namespace mlir::topt::marks {

template <typename Attr>
struct Mark {
  Attr get(Operation *op) const {
    return cast_if_present<Attr>(op->getDiscardableAttr(name));
  }
  Attr take(Operation *op) const {
    return cast_if_present<Attr>(op->removeDiscardableAttr(name));
  }
  void set(Operation *op, Attr value) const {
    op->setDiscardableAttr(name, value);
  }
  void set(Operation *op) const { set(op, UnitAttr::get(op->getContext())); }

  StringLiteral name;
};

/// On a `topt.mul` whose one reader is a sum, which may take it unrounded. Its
/// number is the op's alone, so a copy gives itself away.
inline constexpr Mark<IntegerAttr> contractible{"topt.contractible"};

/// On a `topt.dot_general` that is computed more than once, and then on the
/// addition in its body. Each schedule of a target adds its terms in one order:
/// one by one, and on a CPU in blocks of `kSumBlock`.
inline constexpr Mark<UnitAttr> inOrder{"topt.in_order"};

/// On a sum that is set against another of its size, and then on the addition
/// in its body. It is a kernel of its own, so both add in the same order.
inline constexpr Mark<UnitAttr> compared{"topt.compared"};

/// On the addition in a product of two bf16 tensors, which may take subnormals
/// for zeros.
inline constexpr Mark<UnitAttr> mayFlush{"topt.may_flush"};

/// On each loop that comes from a `topt.while`, which a caller may stop.
inline constexpr Mark<UnitAttr> interruptible{"topt.interruptible"};

/// On an `scf.for`: a lower bound of its trips, which is 0 or 1, and an upper
/// one, or else -1.
inline constexpr Mark<DenseI64ArrayAttr> trips{"topt.trips"};

/// On a declared function whose callers must put the `ToptContext` first.
inline constexpr Mark<UnitAttr> takesContext{"topt.takes_context"};

/// On a `ToptEntry`: the parts of its workspace, as Runtime/ABI.h has them.
inline constexpr Mark<IntegerAttr> arenaBytes{"topt.arena_bytes"},
    scratchBytes{"topt.scratch_bytes"};

/// On a `ToptEntry` with open sizes: how many numbers its `ToptSizes` gives.
/// That function has the same name, with `kSizesSuffix`.
inline constexpr Mark<IntegerAttr> sizeCount{"topt.size_count"};
inline constexpr StringLiteral kSizesSuffix = ".sizes";

/// On a function: for each `?` of its arguments, the size to choose schedules
/// for.
inline constexpr Mark<DenseI64ArrayAttr> estimates{"topt.estimates"};

/// On a function: the arguments whose memory a result may take.
inline constexpr Mark<DenseI64ArrayAttr> donated{"topt.donated"};

/// On that function, once its buffers are planned: for each result, the
/// argument that its buffer must hold on entry, or -1.
inline constexpr Mark<DenseI64ArrayAttr> donors{"topt.donors"};

/// On a function: the arguments that are the same in every call.
inline constexpr Mark<DenseI64ArrayAttr> bound{"topt.bound"};
/// On a function whose caller watches for arguments that come back. Only
/// packing is then done once, and not what the program itself computes.
inline constexpr Mark<UnitAttr> recurring{"topt.recurring"};
/// On that function, while none is bound: the arguments that it packs in each
/// call. -1 stands for its constants.
inline constexpr Mark<DenseI64ArrayAttr> packable{"topt.packable"};

/// On a function with bound arguments: the bytes of some more arguments, after
/// its own. They are the results of a function with `kPreparationSuffix`, which
/// takes the bound ones.
inline constexpr Mark<DenseI64ArrayAttr> prepared{"topt.prepared"};
inline constexpr StringLiteral kPreparationSuffix = ".prepare";

/// On a `gpu.func` whose indices all fit 32 bits.
inline constexpr Mark<UnitAttr> narrowIndices{"topt.narrow_indices"};

/// On the host's function of a GPU program. After its own arguments it takes
/// the device's arena, and then a buffer there for each of these values.
inline constexpr Mark<ArrayAttr> deviceConstants{"topt.device_constants"};

} // namespace mlir::topt::marks

#endif // TENSOROPT_DIALECT_MARKS_H
