// The kernels that read the lines of a chunk. Include <het/storage.hpp>.
//
// Each item takes the lines that start in its piece. A cell takes at least one
// byte, so the item can put its cells at its first line's offset.
#ifndef HET_STORAGE_ROWS_HPP
#define HET_STORAGE_ROWS_HPP

#include <het/storage/number.hpp>

namespace het::storage {
namespace detail {

// The first line that starts from `begin` up to `end`, or else at least `end`.
HET_INLINE_ const char *first_line(const char *text, uint64_t begin,
                                   uint64_t end, char delimiter) {
  if (!begin)
    return text;
  for (const char *p = text + begin - 1; p < text + end; p += 8)
    if (uint64_t found = first_equal(load8(p), delimiter))
      return p + __builtin_ctzll(found) / 8 + 1;
  return text + end;
}

// The end of the line at `p` if its cells are all empty, or else null.
HET_INLINE_ const char *end_if_blank(const het_csv_job_ &job, const char *p) {
  for (; *p != job.line_end; ++p)
    if (*p == '"' && p[1] == '"' && !job.keeps_empty_rows)
      ++p;
    else if (!is_padding(job, *p) &&
             (*p != job.separator || job.keeps_empty_rows))
      return nullptr;
  return p;
}

struct passed {
  const char *end;
  problem trouble;
};

// Finds the end of the cell at `p`, without reading it.
HET_INLINE_ passed pass(const het_csv_job_ &job, const char *p) {
  if (__builtin_expect(*p < '+', 0)) {
    while (is_padding(job, *p))
      ++p;
    if (*p == job.line_end && job.separator == ' ')
      return {p, too_few_cells};
    if (*p == '"')
      for (++p; *p != '"' || *++p == '"'; ++p)
        if (*p == job.line_end)
          return {p, open_quote};
  }
  char other = job.separator == ' ' ? '\t' : job.separator;
  for (;; p += 8) {
    uint64_t word = load8(p);
    if (uint64_t found = first_equal(word, job.separator) |
                         first_equal(word, other) |
                         first_equal(word, job.line_end))
      return {p + __builtin_ctzll(found) / 8, none};
  }
}

// The end of the line, if that plainly has `cells` more from `p` on.
HET_INLINE_ const char *end_if_plain(const het_csv_job_ &job, const char *p,
                                     uint32_t cells) {
  for (uint64_t seen = 1;; p += 8) {
    uint64_t word = load8(p),
             separators = bytes_equal(word, job.separator) >> 7;
    // One test finds both line ends and quotes, which come before '#'.
    if ((word - '#' * ones) & ~word & tops) {
      uint64_t ends = first_equal(word, job.line_end),
               before = (ends & -ends) - 1;
      if (first_equal(word, '"') & before || job.separator == ' ')
        return nullptr;
      if (ends)
        return seen + ((separators & before >> 7) * ones >> 56) == cells
                   ? p + __builtin_ctzll(ends) / 8
                   : nullptr;
    }
    seen += separators * ones >> 56;
  }
}

template <class Kind>
HET_INLINE_ void store(const het_csv_job_ &job, char *row, uint32_t place,
                       Kind value) {
  if constexpr (std::is_floating_point_v<Kind>)
    reinterpret_cast<Kind *>(row)[place] = value;
  else if (size_of(job.type) == 8)
    reinterpret_cast<uint64_t *>(row)[place] = value;
  else if (size_of(job.type) == 4)
    reinterpret_cast<uint32_t *>(row)[place] = uint32_t(value);
  else if (size_of(job.type) == 2)
    reinterpret_cast<std::uint16_t *>(row)[place] = std::uint16_t(value);
  else
    row[place] = char(value);
}

HET_INLINE_ const char *fail(const het_csv_job_ &job, het_csv_piece_ &piece,
                             problem trouble, const char *cell,
                             uint32_t column) {
  if (!piece.problem) {
    piece.problem = trouble;
    piece.at = uint32_t(cell - job.text);
    piece.column = column;
  }
  return nullptr;
}

// Reads a line into `row`, or with no `Kind` only counts its cells. Returns its
// end, or null.
template <class Kind, bool on_host>
HET_INLINE_ const char *walk(const het_csv_job_ &job, het_csv_piece_ &piece,
                             const char *p, char *row) {
  for (uint32_t column = 0;; ++p) {
    const char *cell = p;
    problem trouble = none;
    std::int32_t place = std::is_void_v<Kind> ? -1
                         : job.places         ? job.places[column]
                                              : std::int32_t(column);
    if (place < 0) {
      passed found = pass(job, p);
      p = found.end, trouble = found.trouble;
    } else if constexpr (!std::is_void_v<Kind>) {
      parsed<Kind> found = parse<Kind, on_host>(job, p);
      p = found.end, trouble = found.trouble;
      store(job, row, uint32_t(place), found.value);
    }
    if (trouble)
      return fail(job, piece, trouble, cell, column);
    if (++column == job.columns)
      break;
    if (*p == job.line_end)
      return fail(job, piece, too_few_cells, p, column);
  }
  // Separators at the end of a line mean nothing.
  for (uint32_t column = job.columns - 1; *p != job.line_end; ++p)
    if (*p == job.separator && (*p != ' ' || column < job.columns))
      ++column;
    else if (*p == '"' && p[1] == '"')
      ++p;
    else if (!is_padding(job, *p))
      return fail(job, piece, too_many_cells, p,
                  column < job.columns ? job.columns : column);
  return p;
}

} // namespace detail

// One line of a file, which a filter or a reduction takes as `auto &`. Only the
// cells that are asked for are parsed.
template <class T, bool on_host> class row {
public:
  HET_INLINE_ row(const het_csv_job_ &job, het_csv_piece_ &piece,
                  const char *line)
      : job_(job), piece_(piece), line_(line), cell_(line) {}

  std::size_t size() const { return job_.columns; }

  HET_INLINE_ T operator[](std::size_t column) const {
    using namespace detail;
    if (column >= job_.columns)
      return fail(job_, piece_, no_such_column, line_, uint32_t(column)), T();
    if (column < column_)
      cell_ = line_, column_ = 0;
    for (; column_ < column; ++column_) {
      passed found = pass(job_, cell_);
      if (found.trouble)
        return fail(job_, piece_, found.trouble, cell_, column_), T();
      if (*found.end == job_.line_end)
        return fail(job_, piece_, too_few_cells, found.end, column_ + 1), T();
      cell_ = found.end + 1;
    }
    parsed<kind_of<T>> found = parse<kind_of<T>, on_host>(job_, cell_);
    if (found.trouble)
      fail(job_, piece_, found.trouble, cell_, column_);
    return T(found.value);
  }

  // Not for filters: the end of the line, or null if it is ragged.
  HET_INLINE_ const char *end_() const {
    const char *end = detail::end_if_plain(job_, cell_, job_.columns - column_);
    return end ? end : detail::walk<void, false>(job_, piece_, line_, nullptr);
  }

private:
  const het_csv_job_ &job_;
  het_csv_piece_ &piece_;
  const char *line_;
  mutable const char *cell_;
  mutable std::uint32_t column_ = 0;
};

namespace detail {

struct every_row {
  template <class Row> bool operator()(const Row &) const { return true; }
};

// Calls `visit(piece, line)` for each line of a piece that is not blank. That
// returns the line's end, or null.
template <class Visit>
HET_INLINE_ void for_each_line(const het_csv_job_ &job, std::size_t item,
                               Visit visit) {
  uint64_t begin = item * job.piece_bytes, end = begin + job.piece_bytes;
  end = end < job.bytes ? end : job.bytes;
  const char *p = first_line(job.text, begin, end, job.line_end);
  het_csv_piece_ piece{uint32_t(p - job.text), 0, 0, 0, none, 0, 0};
  for (; p < job.text + end; ++p, ++piece.lines) {
    if (const char *blank =
            is_digit(*p) || *p == '-' ? nullptr : end_if_blank(job, p)) {
      p = blank;
      continue;
    }
    if (p = visit(piece, p); piece.problem)
      break;
    ++piece.rows;
  }
  job.pieces[item] = piece;
}

// Reads the rows that `keep` wants. Without a filter, T is a kind_of.
template <class T, class Keep> struct reader {
  Keep keep;

  template <bool on_host>
  HET_INLINE_ void run(const het_csv_job_ &job, std::size_t item) const {
    uint32_t size =
        std::is_floating_point_v<T> ? uint32_t(sizeof(T)) : size_of(job.type);
    for_each_line(
        job, item,
        [&](het_csv_piece_ &piece, const char *line)
            __attribute__((always_inline)) {
              if (const row<T, on_host> cells(job, piece, line); !keep(cells))
                return cells.end_();
              uint64_t cell = piece.first + uint64_t(piece.kept++) * job.width;
              return walk<kind_of<T>, on_host>(job, piece, line,
                                               job.cells + cell * size);
            });
  }
};

template <class T, class Keep, class Total, class Value, class Combine>
struct reducer {
  Keep keep;
  Value value;
  Combine combine;

  template <bool on_host>
  HET_INLINE_ void run(const het_csv_job_ &job, std::size_t item) const {
    Total total{};
    for_each_line(job, item,
                  [&](het_csv_piece_ &piece,
                      const char *line) __attribute__((always_inline)) {
                    const row<T, on_host> cells(job, piece, line);
                    if (keep(cells)) {
                      Total one = value(cells);
                      total = piece.kept++ ? Total(combine(total, one)) : one;
                    }
                    return cells.end_();
                  });
    reinterpret_cast<Total *>(job.cells)[item] = total;
  }
};

// `Work` is one of those two, and the context of both.
template <class Work>
het_status launch_pieces(void *context, het_device *on,
                         const het_csv_job_ *given, het_event **event) {
  return het::detail::launch_range(
      on, (given->bytes + given->piece_bytes - 1) / given->piece_bytes, event,
      [job = *given, work = *static_cast<Work *>(context)](std::size_t item) {
        work.template run<false>(job, item);
      });
}
template <class Work>
void redo_piece(void *context, const het_csv_job_ *job, std::size_t item) {
  static_cast<Work *>(context)->template run<true>(*job, item);
}

template <class Work> het_csv_kernel_ kernel_for(Work &work) {
  return {launch_pieces<Work>, redo_piece<Work>, nullptr, 0, &work};
}

} // namespace detail
} // namespace het::storage

#endif
