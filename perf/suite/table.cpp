#include "suite/table.hpp"

#include <cstdio>
#include <numeric>
#include <utility>

namespace kiln::perf {
namespace {

using Cells = std::vector<std::string>;

std::string format(const char* pattern, double value) {
  char text[64];
  std::snprintf(text, sizeof(text), pattern, value);
  return text;
}

std::string microseconds(double seconds) {
  return format(seconds < 1e-3 ? "%.1f" : "%.0f", seconds * 1e6);
}

// The results of one shape.
struct Row {
  const Shape* shape;
  std::vector<const Result*> results{};

  template <class Wanted>
  const Result* fastest(const Wanted& wanted) const {
    const Result* best = nullptr;
    for (const Result* result : results) {
      if (wanted(*result->contender) && (best == nullptr || result->seconds < best->seconds))
        best = result;
    }
    return best;
  }
  const Result* kiln() const {
    return fastest([](const Contender& c) { return c.role == Role::kiln; });
  }
  const Result* fast() const {
    return fastest([](const Contender& c) { return c.role == Role::fast; });
  }
  const Result* best_peer() const {
    return fastest(
        [](const Contender& c) { return c.role == Role::vendor || c.role == Role::kokkos; });
  }
  // 0 if either side is missing.
  double speedup() const {
    return kiln() != nullptr && best_peer() != nullptr ? best_peer()->seconds / kiln()->seconds : 0;
  }
};

struct Column {
  std::string title;
  std::function<std::string(const Row&)> cell;
};

// A column that describes one result of a row.
template <class Pick, class Text>
Column column(const std::string& title, const Pick& pick, Text text) {
  return {title, [=](const Row& row) {
            const Result* result = std::invoke(pick, row);
            return result == nullptr ? std::string() : text(*result);
          }};
}

std::vector<Column> columns_for(const std::vector<Row>& rows) {
  const auto time = [](const Result& r) { return microseconds(r.seconds); };
  const auto error = [](const Result& r) {
    return r.contender->writes_output ? format("%.1e", r.outcome.error) : "";
  };
  std::vector<Column> columns = {
      {rows[0].shape->operation,
       [](const Row& row) { return row.shape->type + " " + row.shape->label; }},
      column("kernel", &Row::kiln,
             [](const Result& r) {
               return r.kernel.empty() ? "" : r.kernel.substr(r.kernel.find("::") + 2);
             }),
      column("kiln", &Row::kiln, time),
      column("rate", &Row::kiln,
             [](const Result& r) {
               const bool tera = r.rate >= 1e12;
               return format(tera ? "%.2f T" : "%.1f G", r.rate / (tera ? 1e12 : 1e9)) +
                      (r.counts_bytes ? "B/s" : "FLOP/s");
             }),
      column("error", &Row::kiln, error),
      column("extra memory", &Row::kiln,
             [](const Result& r) {
               return r.extra_memory ? format("%.1f%%", 100 * *r.extra_memory) : "";
             }),
      column("logdet", &Row::kiln,
             [](const Result& r) {
               return r.outcome.logdet ? format("%.8f", *r.outcome.logdet) : "";
             }),
      column("best peer", &Row::best_peer, [](const Result& r) { return r.contender->name; }),
      {"speedup",
       [](const Row& row) { return row.speedup() > 0 ? format("%.2f", row.speedup()) : ""; }},
      column("peer error", &Row::best_peer, error),
      {"fast speedup",
       [](const Row& row) {
         const bool both = row.fast() != nullptr && row.best_peer() != nullptr;
         return both ? format("%.2f", row.best_peer()->seconds / row.fast()->seconds) : "";
       }},
      column("fast error", &Row::fast, error)};
  for (const Row& row : rows) {
    for (const Result* result : row.results) {
      const std::string name = result->contender->name;
      if (std::any_of(columns.begin(), columns.end(),
                      [&](const Column& c) { return c.title == name; }))
        continue;
      const auto pick = [name](const Row& other) {
        return other.fastest([&](const Contender& c) { return c.name == name; });
      };
      columns.push_back(column(name, pick, time));
    }
  }
  return columns;
}

void print_rows(std::ostream& out, const std::vector<Row>& rows) {
  Cells lines(rows.size() + 2, "|");
  for (const Column& c : columns_for(rows)) {
    Cells cells = {c.title, ""};
    for (const Row& row : rows) cells.push_back(c.cell(row));
    if (std::all_of(cells.begin() + 1, cells.end(),
                    [](const std::string& cell) { return cell.empty(); }))
      continue;
    std::size_t width = 0;
    for (const std::string& cell : cells) width = std::max(width, cell.size());
    const bool is_text = lines[0] == "|" || c.title == "kernel";
    cells[1] = std::string(width - 1, '-') + (is_text ? "-" : ":");
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::string padding(width - cells[i].size(), ' ');
      lines[i] += " " + (is_text ? cells[i] + padding : padding + cells[i]) + " |";
    }
  }
  out << '\n';
  for (const std::string& line : lines) out << line << '\n';
}

void print_means(std::ostream& out, const std::vector<Row>& rows) {
  const char* lead = "\n";
  for (auto row = rows.begin(); row != rows.end();) {
    const Shape& first = *row->shape;
    double logs = 0;
    int count = 0;
    for (; row != rows.end() && row->shape->type == first.type && row->shape->group == first.group;
         ++row) {
      if (row->speedup() == 0) continue;
      logs += std::log(row->speedup());
      ++count;
    }
    if (count < 2) continue;
    out << std::exchange(lead, "") << "- Geometric mean of the " << count << ' ' << first.group
        << ' ' << first.type << " speedups: " << format("%.2f", std::exp(logs / count)) << '\n';
  }
}

// The portable or the generic path's speedups over its yardsticks. On a host, the portable path is
// what `kiln` runs.
void print_path_means(std::ostream& out, const std::vector<Row>& rows, Role role) {
  const bool portable = role == Role::portable;
  std::map<std::string, std::vector<double>> logs;
  for (const Row& row : rows) {
    const Result* own = row.fastest([&](const Contender& c) { return c.role == role; });
    if (own == nullptr && portable) own = row.kiln();
    const Result* peer =
        row.fastest([&](const Contender& c) { return c.name.rfind(row.shape->yardstick, 0) == 0; });
    if (row.shape->yardstick.empty() || own == nullptr || peer == nullptr ||
        (portable && own->kernel.rfind("kiln::portable::", 0) != 0))
      continue;
    logs[row.shape->yardstick + ", " + row.shape->type + ", " + row.shape->range].push_back(
        std::log(peer->seconds / own->seconds));
  }
  const char* lead = "\n";
  for (const auto& [title, terms] : logs) {
    const double mean =
        std::accumulate(terms.begin(), terms.end(), 0.0) / static_cast<double>(terms.size());
    out << std::exchange(lead, "") << (portable ? "- Portable" : "- Generic") << " path over "
        << title << ": " << format("%.2f", std::exp(mean));
    if (terms.size() > 1) {
      out << " (" << terms.size() << " shapes, the worst "
          << format("%.2f", std::exp(*std::min_element(terms.begin(), terms.end()))) << ')';
    }
    out << '\n';
  }
}

}  // namespace

void print_table(std::ostream& out, const std::vector<Result>& results) {
  for (const Operation& operation : operations()) {
    std::vector<Row> rows;
    for (const Result& result : results) {
      if (result.shape->operation != operation.name) continue;
      if (rows.empty() || rows.back().shape != result.shape) rows.push_back({result.shape});
      rows.back().results.push_back(&result);
    }
    if (rows.empty()) continue;
    print_rows(out, rows);
    print_means(out, rows);
    for (const Role role : {Role::portable, Role::generic}) print_path_means(out, rows, role);
  }
}

}  // namespace kiln::perf
