//===- Shapes.cpp - PJRT's element types and layouts ----------------------===//

#include "PJRT/Shapes.h"

#include "Execution/Literal.h"
#include "PJRT/Serve.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

namespace tensor_opt::pjrt {

static constexpr size_t kMostDimensions = 64;

/// MLIR's name for each of PJRT's types, in their order. Some have none.
static constexpr llvm::StringLiteral kTypeNames[] = {"",
                                                     "i1",
                                                     "i8",
                                                     "i16",
                                                     "i32",
                                                     "i64",
                                                     "ui8",
                                                     "ui16",
                                                     "ui32",
                                                     "ui64",
                                                     "f16",
                                                     "f32",
                                                     "f64",
                                                     "bf16",
                                                     "complex<f32>",
                                                     "complex<f64>",
                                                     "f8E5M2",
                                                     "f8E4M3FN",
                                                     "f8E4M3B11FNUZ",
                                                     "f8E5M2FNUZ",
                                                     "f8E4M3FNUZ",
                                                     "i4",
                                                     "ui4",
                                                     "",
                                                     "i2",
                                                     "ui2",
                                                     "f8E4M3",
                                                     "f8E3M4",
                                                     "f8E8M0FNU",
                                                     "f4E2M1FN",
                                                     "",
                                                     "ui1",
                                                     "f6E2M3FN",
                                                     "f6E3M2FN"};

int toPjrtType(ElementType type) {
  return int(llvm::find(kTypeNames, infoOf(type).name) - kTypeNames);
}

Shape readShape(int type, const int64_t *sizes, size_t rank) {
  if (type == PJRT_Buffer_Type_TOKEN)
    return {client::PRED, {0}};
  std::optional<ElementType> element;
  if (size_t(type) < std::size(kTypeNames))
    element = parseElementType(kTypeNames[type]);
  if (!element)
    refuse(PJRT_Error_Code_UNIMPLEMENTED,
           "PJRT's element type {0} is not supported", type);
  require(rank <= kMostDimensions,
          "an array has at most {0} dimensions, but this one has {1}",
          kMostDimensions, rank);
  Shape shape{*element, {sizes, sizes + rank}};
  if (llvm::any_of(shape.sizes, [](int64_t size) { return size < 0; }))
    require(false, "sizes must not be negative, but are [{0}]",
            llvm::make_range(sizes, sizes + rank));
  if (!countBytes(shape))
    refuse(PJRT_Error_Code_RESOURCE_EXHAUSTED,
           "{0} is too large for any memory", shape.str());
  return shape;
}

Dims readStrides(const Shape &shape, const PJRT_Buffer_MemoryLayout *layout) {
  Dims strides = getStrides(shape, client::Layout::RowMajor);
  if (!layout || countElements(shape) == 0)
    return strides;
  if (layout->type == PJRT_Buffer_MemoryLayout_Type_Strides) {
    require(layout->strides.num_byte_strides == strides.size(),
            "a layout needs a stride for each dimension");
    std::copy_n(layout->strides.byte_strides, strides.size(), strides.begin());
    return strides;
  }
  llvm::ArrayRef order(layout->tiled.minor_to_major,
                       layout->tiled.minor_to_major_size);
  require(order.size() == strides.size() && mlir::isPermutationVector(order),
          "a layout must name each dimension once");
  if (layout->tiled.num_tiles != 0)
    refuse(PJRT_Error_Code_UNIMPLEMENTED, "tiled layouts are not supported");
  for (auto stride = int64_t(infoOf(shape).bytes); int64_t dimension : order)
    strides[dimension] = std::exchange(stride, stride * shape.sizes[dimension]);
  return strides;
}

bool isRowMajor(const Shape &shape, llvm::ArrayRef<int64_t> strides) {
  auto dense = int64_t(infoOf(shape).bytes);
  for (size_t d = strides.size(); d-- > 0; dense *= shape.sizes[d])
    if (shape.sizes[d] != 1 && strides[d] != dense)
      return countElements(shape) == 0;
  return true;
}

llvm::ArrayRef<int64_t> getMinorToMajor(size_t rank) {
  static constexpr auto descending = [] {
    std::array<int64_t, kMostDimensions> dimensions;
    std::iota(dimensions.rbegin(), dimensions.rend(), 0);
    return dimensions;
  }();
  return llvm::ArrayRef(descending).take_back(rank);
}

void serve(PJRT_Layouts_MemoryLayout_Destroy_Args &args) { delete args.layout; }

void serve(PJRT_Layouts_MemoryLayout_Serialize_Args &args) {
  llvm::ArrayRef<int64_t> order = getMinorToMajor(args.layout->rank);
  give(llvm::formatv("{{{0:$[,]}}", llvm::iterator_range(order)),
       args.serialized_bytes, args.serialized_bytes_size,
       args.serialized_layout, args.serialized_layout_deleter);
}

void serve(PJRT_Layouts_PJRT_Client_GetDefaultLayout_Args &args) {
  args.layout = new PJRT_Layout{args.num_dims};
}

void serve(PJRT_Layouts_PJRT_Topology_GetDefaultLayout_Args &args) {
  args.layout = new PJRT_Layout{args.num_dims};
}

} // namespace tensor_opt::pjrt
