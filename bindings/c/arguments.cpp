#include "c/arguments.hpp"

namespace kiln::bindings {

std::string name_of_type(int type) {
  static constexpr const char* names[] = {
      "float16", "bfloat16", "float32", "float64", "complex64", "complex128", "int8",
      "uint8",   "int16",    "uint16",  "int32",   "uint32",    "int64",      "uint64"};
  static_assert(std::size(names) == KILN_U64 && type_of<std::uint64_t> == KILN_U64);
  return type >= KILN_F16 && type <= KILN_U64 ? names[type - 1] : "a type that Kiln does not know";
}

void Arguments::refuse_type(const char* name, int type, const std::vector<int>& wanted) const {
  std::string text =
      std::string(function_) + ": " + name + " holds " + name_of_type(type) + "; it must hold ";
  for (std::size_t at = 0; at < wanted.size(); ++at)
    text += (at == 0 ? "" : at + 1 == wanted.size() ? " or " : ", ") + name_of_type(wanted[at]);
  throw Refusal(KILN_WRONG_TYPE, text);
}

}  // namespace kiln::bindings

kiln_array kiln_scalar(kiln_type type, const void* data) {
  return {const_cast<void*>(data), type, 0, {}, {}};
}

kiln_array kiln_vector(kiln_type type, const void* data, int64_t n) {
  return kiln_batch(kiln_scalar(type, data), n, 1);
}

kiln_array kiln_row_major(kiln_type type, const void* data, int64_t rows, int64_t columns) {
  return kiln_batch(kiln_vector(type, data, columns), rows, columns);
}

kiln_array kiln_column_major(kiln_type type, const void* data, int64_t rows, int64_t columns) {
  return kiln_batch(kiln_batch(kiln_scalar(type, data), columns, rows), rows, 1);
}

// A rank above 3 is refused by the call that gets it.
kiln_array kiln_batch(kiln_array first, int64_t count, int64_t stride) {
  return {first.data,
          first.type,
          first.rank + 1,
          {count, first.extent[0], first.extent[1]},
          {stride, first.stride[0], first.stride[1]}};
}

kiln_number kiln_real(double value) { return {value, 0}; }
