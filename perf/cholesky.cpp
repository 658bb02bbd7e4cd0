// Kiln factors row-major matrices out of place. Vendors factor a copy in place, column-major, and
// so the conjugate of a complex one.

#include <filesystem>
#include <sstream>
#include <utility>

#include "suite/factors.hpp"

namespace kiln::perf {
namespace {

using support::Direction;

// The rows that the residual covers: all of them, or bands spread down a large matrix.
class Bands {
 public:
  explicit Bands(Index n)
      : n_(n), height_(n <= 2048 ? n : 128), starts_(spread(n - height_ + 1, 8)) {
    for (const Index start : starts_) {
      for (Index i = 0; i < height_; ++i) rows_.push_back(start + i);
    }
  }

  const std::vector<Index>& rows() const { return rows_; }

  template <class T>
  auto download(const Machine& machine, const T* matrix, bool column_major) const {
    constexpr Index bytes = sizeof(T);
    std::vector<T> band(height_ * n_);
    const auto host = column_major ? transposed(row_major(band.data(), n_, height_))
                                   : row_major(band.data(), height_, n_);
    std::vector<support::Wide<T>> values;
    values.reserve(rows_.size() * n_);
    for (const Index start : starts_) {
      if (column_major) {
        machine.download_lines(band.data(), matrix + start, n_, height_ * bytes, n_ * bytes);
      } else {
        machine.download_lines(band.data(), matrix + start * n_, height_, n_ * bytes, n_ * bytes);
      }
      for (Index i = 0; i < height_; ++i) {
        for (Index j = 0; j < n_; ++j) {
          const T entry = detail::conjugate(host(i, j), column_major);
          values.push_back(support::value_of(column_major && j > start + i ? T{0} : entry));
        }
      }
    }
    return values;
  }

 private:
  Index n_, height_;
  std::vector<Index> starts_, rows_;
};

template <class T>
double worst_residual(const Machine& machine, const CholeskyProblem<T>& p, bool column_major) {
  const auto [batch, n, columns] = p.a.extent;
  const std::vector<int> info = support::download(machine.target(), p.info.data, batch);
  if (const auto failed =
          std::find_if(info.begin(), info.end(), [](int code) { return code != 0; });
      failed != info.end()) {
    throw std::runtime_error("the matrix is not positive definite in fp" +
                             std::to_string(8 * sizeof(Real<T>)) + ": pivot " +
                             std::to_string(*failed) + " is not positive");
  }
  const Bands bands(n);
  double worst = 0;
  for (const Index matrix : spread(batch, n <= 128 ? 32 : 2)) {
    const double residual =
        support::residual(pick_columns(bands.download(machine, slice(p.a, matrix).data, false),
                                       columns, bands.rows()),
                          bands.download(machine, slice(p.l, matrix).data, column_major),
                          static_cast<Index>(bands.rows().size()), columns);
    if (std::isnan(residual)) return residual;
    worst = std::max(worst, residual);
  }
  return worst;
}

template <class T>
double log_determinant(const Machine& machine, const T* l, Index n) {
  std::vector<T> diagonal(n);
  machine.download_lines(diagonal.data(), l, n, sizeof(T), (n + 1) * Index{sizeof(T)});
  double sum = 0;
  for (const T entry : diagonal) sum += 2 * std::log(double{detail::real_part(entry)});
  return sum;
}

// `make_input(a, spare)` fills a, and may use the spare memory of the same size.
template <class T, class MakeInput>
Workload make_workload(const Machine& machine, Index batch, Index n, bool with_logdet,
                       const MakeInput& make_input) {
  Workload w;
  T* a = w.allocate<T>(machine, 1, batch * n * n).data;
  T* l = w.allocate<T>(machine, 1, batch * n * n).data;
  make_input(a, l);
  const CholeskyProblem<T> p{row_major(a, batch, n, n), row_major(l, batch, n, n),
                             slice(w.allocate<int>(machine, 1, batch), 0), Triangle::lower,
                             OtherTriangle::zero};
  w.sets = {p};
  w.amount = operations_in<T> * static_cast<double>(p.a.size() * n) / 3;
  w.counts_bytes = false;
  w.input_bytes = p.a.size() * Index{sizeof(T)};
  w.one_by_one = true;
  w.reset = [&machine, p] {
    machine.target().copy(p.l.data, p.a.data, p.a.size() * sizeof(T), Direction::within);
  };

  // The rule is relative to the vendor's residual, which is found when first needed.
  const auto vendor_residual = std::make_shared<std::optional<double>>();
  w.judge = [&machine, p, with_logdet, vendor_residual, unjudged = w](Role role) {
    Outcome outcome{worst_residual(machine, p, role == Role::vendor)};
    if (with_logdet) outcome.logdet = log_determinant(machine, p.l.data, p.l.extent[1]);
    if (role == Role::fast) return Outcome{outcome.error, outcome.error <= 0x1p-10};
    if (role == Role::vendor) *vendor_residual = outcome.error;
    if (outcome.error <= support::allowed_residual<T>(0.0)) return outcome;
    for (const Contender& peer : machine.contenders) {
      if (*vendor_residual || peer.operation != "cholesky" || peer.role != Role::vendor) continue;
      const Call call = peer.prepare(unjudged);
      unjudged.reset();
      call(p);
      *vendor_residual = worst_residual(machine, p, true);
    }
    outcome.meets_rule =
        outcome.error <= support::allowed_residual<T>(vendor_residual->value_or(0));
    return outcome;
  };
  return w;
}

// Copies between dense batches of any two layouts, through the host.
template <class T>
void rearrange(const Target& target, Strided<const T, 3> from, Strided<T, 3> to) {
  const std::vector<T> source = support::download(target, from.data, from.size());
  std::vector<T> arranged(source.size());
  from.data = source.data();
  T* const destination = std::exchange(to.data, arranged.data());
  for (Index i = 0; i < from.extent[1]; ++i) {
    for (Index j = 0; j < from.extent[2]; ++j) {
      for (Index b = 0; b < from.extent[0]; ++b) to(b, i, j) = from(b, i, j);
    }
  }
  target.copy(destination, arranged.data(), arranged.size() * sizeof(T), Direction::upload);
}

template <class T>
void add_batch_fastest(const Machine& machine, Workload& w) {
  const auto p = std::get<CholeskyProblem<T>>(w.sets[0]);
  const auto allocate = [&, batch = p.a.extent[0], n = p.a.extent[1]] {
    return Strided<T, 3>{
        w.allocate<T>(machine, 1, p.a.size()).data, {batch, n, n}, {1, batch, batch * n}};
  };
  const Strided<T, 3> a = allocate();
  const Strided<T, 3> l = allocate();
  rearrange(machine.target(), p.a, a);
  w.variants[Role::batch_fastest] = CholeskyProblem<T>{a, l, p.info, p.triangle, p.other};
  w.judge = [&machine, p, l, judge = w.judge](Role role) {
    if (role == Role::batch_fastest) rearrange<T>(machine.target(), l, p.l);
    return judge(role);
  };
}

template <class T>
Workload cholesky_workload(const Machine& machine, Index batch, Index n,
                           const std::vector<Role>& variants) {
  Workload w = make_workload<T>(machine, batch, n, false, [&](T* a, T* g) {
    machine.fill(fill_for<T>, g, batch * n * n * detail::Scalar<T>::parts, 1);
    machine.gram(g, a, batch, n);
  });
  auto fast = std::get<CholeskyProblem<T>>(w.sets[0]);
  fast.accuracy = Accuracy::fast;
  for (const Role role : variants) {
    if (role == Role::fast) w.variants[role] = fast;
    if (role == Role::batch_fastest) add_batch_fastest<T>(machine, w);
  }
  return w;
}

template <class T>
Workload cholesky_workload(const Machine& machine, const support::SymmetricMatrix& matrix) {
  std::vector<support::Wide<T>> entries;
  if constexpr (is_complex<T>) {
    entries = matrix.numbers();
  } else {
    entries = matrix.values;
  }
  for (const auto value : entries) {
    if (std::abs(value) <= std::numeric_limits<Real<T>>::max()) continue;
    std::ostringstream message;
    message << "the entry " << value << " is too large for fp" << 8 * sizeof(Real<T>);
    throw std::runtime_error(message.str());
  }
  return make_workload<T>(machine, 1, matrix.n, true, [&](T* a, T* /*spare*/) {
    const std::vector<T> values = support::narrowed<T>(entries);
    machine.target().copy(a, values.data(), values.size() * sizeof(T), Direction::upload);
  });
}

// Orders from `least` to `most`, spread evenly or evenly in their logarithms.
template <class T>
Workload mixed_workload(const Machine& machine, Index batch, int least, int most,
                        bool logarithmic) {
  const Target& target = machine.target();
  std::vector<int> orders(batch, most);
  for (Index at = 1; at < batch; ++at) {
    const double share = support::random_uniform(batch, at);
    orders[at] = static_cast<int>(logarithmic ? least * std::pow((most + 1.0) / least, share)
                                              : least + (most + 1 - least) * share);
  }
  Workload w = cholesky_workload<T>(machine, batch, most, {});
  auto p = std::get<CholeskyProblem<T>>(w.sets[0]);
  p.mixed = target.mix(orders);
  const std::vector<MixedMember> members = mixed_members(orders);
  std::vector<T> blocks(p.mixed.entries);
  w.amount = 0;
  for (const MixedMember& member : members) {
    const Index n = member.order;
    machine.download_lines(&blocks[member.first_entry], slice(p.a, member.index).data, n,
                           n * Index{sizeof(T)}, most * Index{sizeof(T)});
    w.amount += static_cast<double>(n * n * n) / 3;
  }
  T* const a = w.allocate<T>(machine, 1, p.mixed.entries).data;
  target.copy(a, blocks.data(), blocks.size() * sizeof(T), support::Direction::upload);
  p.a = row_major(a, 1, 1, p.mixed.entries);
  p.l = row_major(p.l.data, 1, 1, p.mixed.entries);
  w.variants[Role::kiln] = w.variants[Role::portable] = w.variants[Role::generic] = p;

  w.judge = [&target, p, members, padded = w.judge](Role role) {
    if (role != Role::kiln && role != Role::portable && role != Role::generic) return padded(role);
    Outcome outcome;
    for (const Index at : spread(p.mixed.count, 12)) {
      const Index n = members[at].order;
      const std::vector<T> matrix =
          support::download(target, p.a.data + members[at].first_entry, n * n);
      const std::vector<T> l = support::download(target, p.l.data + members[at].first_entry, n * n);
      const double residual =
          support::residual(support::doubles(matrix), support::doubles(l), n, n);
      if (!(residual <= support::allowed_residual(matrix, n))) return Outcome{residual, false};
      outcome.error = std::max(outcome.error, residual);
    }
    return outcome;
  };
  return w;
}

template <class T>
void list_cholesky(Lister& list, const char* type) {
  using Sizes = std::vector<std::pair<Index, Index>>;
  const auto add = [&](const char* group, const Sizes& sizes) {
    for (const auto& size : sizes) {
      const Index n = size.second;
      const Index batch =
          list.gpu ? size.first
                   : std::min(size.first, std::max<Index>(1, (Index{1} << 32) / (n * n * n)));
      const std::string label = joined({batch, n});
      const bool repeats = !list.shapes.empty() && list.shapes.back().label == label;
      if (repeats || (!list.gpu && n > 5001)) continue;
      std::vector<Role> variants;
      if (list.gpu && std::is_same_v<T, float> && n > 128) variants.push_back(Role::fast);
      if (list.gpu && group == std::string_view("application"))
        variants.push_back(Role::batch_fastest);
      if (list.gpu && group == std::string_view("main")) variants.push_back(Role::older);
      const auto make = [=](const Machine& on) {
        return cholesky_workload<T>(on, batch, n, variants);
      };
      list.shapes.push_back({"cholesky", type, label, group, make, variants});
      list.compare("cusolver", "lapack", n <= 64 ? "n <= 64" : "n > 64");
      list.shapes.back().batched = batch > 1;
    }
  };
  if (list.quick) return add("main", {{4096, 32}, {256, 128}, {4, 1024}});
  add("main", {{4096, 32},
               {1024, 64},
               {256, 128},
               {64, 256},
               {16, 512},
               {640, 512},
               {4, 1024},
               {60, 1024},
               {2, 2048},
               {8, 2048},
               {1, 4096},
               {2, 4096},
               {1, 8192},
               {1, 16384},
               {1, 32768}});
  add("application", {{100000, 7}, {50000, 11}, {10000, 30}, {1000, 100}, {30, 777}, {1, 5001}});
}

template <class T>
void list_complex(Lister& list) {
  for (const Size& size : family_sizes(list)) {
    const auto make = [=](const Machine& on) {
      return cholesky_workload<T>(on, size[0], size[1], {});
    };
    list.shapes.push_back({"cholesky", name_of<T>, joined({size[0], size[1]}), "main", make});
    list.compare("cusolver", "lapack", size[1] <= 32 ? "n <= 32" : "n > 32");
    list.shapes.back().batched = size[0] > 1;
    list.shapes.back().vendor_only = true;
  }
}

template <class T>
void list_mixed(Lister& list, const char* type) {
  struct Mix {
    Index batch;
    int least, most;
    bool logarithmic;
  };
  for (const Mix& mix : {Mix{10000, 4, 32, false},
                         {2000, 4, 128, false},
                         {60, 4, 1000, false},
                         {500, 4, 1000, false},
                         {500, 4, 1000, true}}) {
    if (!list.gpu && mix.batch == 500) continue;
    const std::string label = joined({mix.batch, mix.least}) + "-" + std::to_string(mix.most) +
                              (mix.logarithmic ? "-log" : "");
    const auto make = [=](const Machine& on) {
      return mixed_workload<T>(on, mix.batch, mix.least, mix.most, mix.logarithmic);
    };
    list.shapes.push_back({"cholesky", type, label, "mixed", make, {Role::padded}});
    list.compare("cusolver", "", "mixed");
    list.shapes.back().batched = true;
    if (list.quick) return;
  }
}

const Operation cholesky_operation("cholesky", 10, [](Lister& list) {
  list_cholesky<float>(list, "f32");
  list_cholesky<double>(list, "f64");
  list_complex<c64>(list);
  list_complex<c128>(list);
  list_mixed<float>(list, "f32");
  list_mixed<double>(list, "f64");
});

}  // namespace

std::vector<Shape> file_shapes(const std::string& path) {
  const auto matrix = std::make_shared<support::SymmetricMatrix>(support::read_matrix_market(path));
  const std::string label = std::filesystem::path(path).stem();
  const auto shape = [&](auto zero) -> Shape {
    using T = decltype(zero);
    return {"cholesky", name_of<T>, label, "file",
            [=](const Machine& on) { return cholesky_workload<T>(on, *matrix); }};
  };
  if (matrix->imaginary.empty()) return {shape(0.0F), shape(0.0)};
  return {shape(c64{}), shape(c128{})};
}

}  // namespace kiln::perf
