//===- Literal.h - An array in the host's memory ----------------*- C++ -*-===//

#ifndef TENSOROPT_CLIENT_PUBLIC_LITERAL_H
#define TENSOROPT_CLIENT_PUBLIC_LITERAL_H

#include "TensorOpt/Client/Shape.h"
#include "TensorOpt/Client/Status.h"

#include <initializer_list>
#include <iosfwd>
#include <memory>

namespace tensor_opt::client {

/// The order of the elements in memory. It never changes their values.
enum class Layout : uint8_t { RowMajor, ColumnMajor };

/// One element, or a list in braces of lists of one shape.
template <typename T>
class NestedList {
public:
  NestedList(T element) : elements{element} {}
  NestedList(std::initializer_list<NestedList> rows) {
    for (const NestedList &row : rows) {
      ragged |= row.ragged || row.sizes != rows.begin()->sizes;
      elements.insert(elements.end(), row.elements.begin(), row.elements.end());
      sizes = row.sizes;
    }
    sizes.insert(sizes.begin(), int64_t(rows.size()));
  }

private:
  friend class Literal;
  Dims sizes;
  std::vector<T> elements;
  bool ragged = false;
};

/// Owns its elements; a copy has its own. Throws an `Error` when given a wrong
/// type, index or number of elements, or a shape that fits no memory.
class Literal {
public:
  /// Zeros.
  explicit Literal(Shape shape, Layout layout = Layout::RowMajor);
  Literal(const Literal &other);
  Literal(Literal &&other) noexcept;
  Literal &operator=(Literal other) noexcept;
  ~Literal();

  /// `of<float>(1)` is a scalar, and `of<float>({{1, 2}, {3, 4}})` a matrix.
  template <typename T>
  static Literal of(const NestedList<T> &list) {
    checkNotRagged(list.ragged);
    return fromVector(list.sizes, list.elements);
  }

  /// `elements` are in row-major order.
  template <typename T>
  static Literal fromVector(Dims sizes, const std::vector<T> &elements) {
    Literal result({elementTypeOf<T>(), std::move(sizes)});
    result.checkCount(elements.size());
    T *next = static_cast<T *>(result.data());
    for (T element : elements)
      *next++ = element;
    return result;
  }

  template <typename T>
  static Literal full(Dims sizes, T value) {
    Literal result({elementTypeOf<T>(), std::move(sizes)});
    for (size_t i = 0, count = result.size(); i < count; ++i)
      static_cast<T *>(result.data())[i] = value;
    return result;
  }

  /// 0, 1, 2 and so on, in row-major order.
  static Literal iota(Shape shape);

  /// Normally distributed floats or complex numbers, the same for one `seed`.
  static Literal normal(Shape shape, uint64_t seed, double mean = 0,
                        double deviation = 1);

  /// The file holds one array, which becomes row-major.
  static StatusOr<Literal> readNpy(const std::string &path);
  Status writeNpy(const std::string &path) const;

  const Shape &shape() const { return arrayShape; }
  Layout layout() const { return arrayLayout; }
  /// The number of elements.
  size_t size() const;

  /// The elements, in the order of `layout()`. A PRED is one byte, 0 or 1.
  void *data();
  const void *data() const;
  size_t byteSize() const;

  template <typename T>
  T get(const Dims &index) const {
    return static_cast<const T *>(data())[locate(elementTypeOf<T>(), index)];
  }
  template <typename T>
  void set(const Dims &index, T value) {
    static_cast<T *>(data())[locate(elementTypeOf<T>(), index)] = value;
  }

  /// The elements in row-major order.
  template <typename T>
  std::vector<T> toVector() const {
    checkType(elementTypeOf<T>());
    Literal rows = relayout(Layout::RowMajor);
    const T *first = static_cast<const T *>(rows.data());
    return std::vector<T>(first, first + size());
  }

  Literal relayout(Layout layout) const;

  /// The way to and from F16 and BF16. Integers wrap around, and a float
  /// becomes one by rounding towards zero and saturating.
  Literal convert(ElementType type) const;

  /// Such as "2x2xf32=[1 2][3 4]". Beyond `maxElements`, only the ends of each
  /// long dimension are shown.
  std::string str(size_t maxElements = 256) const;

private:
  friend struct LiteralAllocator;
  Literal(Shape shape, Layout layout, void *memory)
      : arrayShape(std::move(shape)), arrayLayout(layout), memory(memory) {}

  static void checkNotRagged(bool ragged);
  void checkCount(size_t count) const;
  void checkType(ElementType type) const;
  size_t locate(ElementType type, const Dims &index) const;

  Shape arrayShape;
  Layout arrayLayout;
  void *memory;
};

std::ostream &operator<<(std::ostream &os, const Literal &literal);

/// A float may be off by `absolute + relative * |expected|`.
struct ErrorSpec {
  double absolute = 0;
  double relative = 0;
};

/// Fails, and shows the worst elements, if the two differ. Layouts do not
/// count, and NaN equals NaN. Without `error`, the sign of a zero counts.
Status compare(const Literal &actual, const Literal &expected,
               std::optional<ErrorSpec> error = std::nullopt);

} // namespace tensor_opt::client

#endif // TENSOROPT_CLIENT_PUBLIC_LITERAL_H
