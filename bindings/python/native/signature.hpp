#pragma once

// The key under which _replay.py remembers a call: all of its arguments but the arrays' addresses
// and contents.

#include <nanobind/nanobind.h>

#include <array>

namespace kiln::python {

namespace nb = nanobind;

// A tuple in the making.
template <std::size_t Most>
class Items {
 public:
  bool add(nb::object item) {
    if (size_ == Most) return false;
    items_[size_++] = std::move(item);
    return true;
  }

  // The size, if it is not here.
  std::size_t find(nb::handle item) const {
    std::size_t at = 0;
    while (at < size_ && !items_[at].is(item)) ++at;
    return at;
  }

  nb::tuple tuple() const {
    auto all = nb::steal<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(size_)));
    if (!all.is_valid()) throw nb::python_error();
    for (std::size_t at = 0; at < size_; ++at)
      PyTuple_SET_ITEM(all.ptr(), at, items_[at].inc_ref().ptr());
    return all;
  }

 private:
  std::array<nb::object, Most> items_;
  std::size_t size_ = 0;
};

class Signature {
 public:
  Signature(nb::handle by_type, nb::handle getters_of)
      : by_type_(by_type), getters_of_(getters_of) {}

  // False if this argument rules out a replay.
  bool add(nb::handle value) {
    if (nb::isinstance<nb::tuple>(value)) return add_parts(nb::borrow<nb::tuple>(value));
    nb::object getters = nb::borrow(PyDict_GetItem(by_type_.ptr(), value.type().ptr()));
    if (!getters.is_valid()) by_type_[value.type()] = getters = getters_of_(value);
    if (getters.is_none()) return false;
    if (nb::len(getters) == 0) return key_.add(nb::borrow(value));
    return add_array(value, nb::cast<nb::tuple>(getters));
  }

  nb::tuple key_and_arrays() const { return nb::make_tuple(key_.tuple(), arrays_.tuple()); }

 private:
  bool add_parts(const nb::tuple& parts) {
    bool is_known = key_.add(nb::borrow(parts.type())) && key_.add(nb::int_(parts.size()));
    for (const nb::handle part : parts) is_known = is_known && add(part);
    return is_known;
  }

  bool add_array(nb::handle array, const nb::tuple& getters) {
    // It matters which arguments are one array, as when out is b.
    bool is_known = key_.add(nb::borrow(array.type())) && key_.add(nb::int_(arrays_.find(array))) &&
                    arrays_.add(nb::borrow(array));
    try {
      for (const nb::handle get : getters) is_known = is_known && key_.add(get(array));
    } catch (const nb::python_error& fault) {
      if (!fault.matches(PyExc_Exception)) throw;
      return false;  // The call itself will say what is wrong with such an array.
    }
    return is_known;
  }

  nb::handle by_type_, getters_of_;
  Items<80> key_;
  Items<8> arrays_;
};

// The key and the arrays, or two Nones. `getters_of(value)` gives the functions that describe an
// array, none for a value that stands for itself, or else None. `by_type` keeps its answers.
inline nb::tuple signature(const nb::dict& by_type, nb::handle getters_of, const nb::tuple& args,
                           const nb::dict& keywords) {
  Signature found(by_type, getters_of);
  bool is_known = found.add(args);
  for (const auto& [name, value] : keywords)
    is_known = is_known && found.add(name) && found.add(value);
  return is_known ? found.key_and_arrays() : nb::make_tuple(nb::none(), nb::none());
}

}  // namespace kiln::python
