"""The compiled inner loops. They see only a quadratic and a penalty, never a family.

Each is a `struct`: a NamedTuple of arrays with one row for each sample `s`, and methods.
Coordinate j is column `j % width` of the matrix, for class or response `j // width`.

    quadratic   the smooth part: GramForm or ColumnForm
    shrinkage   the penalty: Separable or Grouped
    active_set  an exact method, on a Cholesky factor
    descent     coordinate descent, where that factor would be too large
    conjugate   descent with conjugate gradients, for an l2 penalty
    blockwise   descent with Newton steps, for groups
    lockstep    descent on sparse columns, for eight samples at once in `lanes`
    iterate     the state that they share, and the entry points that Python calls
"""
