#include "support/mpi_traffic.hpp"

#include <mpi.h>

#include <algorithm>

namespace kiln::support {

Traffic& traffic() {
  static Traffic seen;
  return seen;
}

namespace {

void count_sent(Index entries, MPI_Datatype type) {
  int size = 0;
  PMPI_Type_size(type, &size);
  traffic().bytes += entries * size;
  traffic().underway = true;
}

}  // namespace
}  // namespace kiln::support

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  kiln::support::count_sent(count, datatype);
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request* request) {
  kiln::support::count_sent(0, datatype);
  return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Ibcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
               MPI_Request* request) {
  int rank = 0;
  int ranks = 0;
  PMPI_Comm_rank(comm, &rank);
  PMPI_Comm_size(comm, &ranks);
  kiln::support::count_sent(rank == root ? kiln::Index{count} * (ranks - 1) : 0, datatype);
  int& longest = kiln::support::traffic().longest_ibcast;
  longest = std::max(longest, count);
  return PMPI_Ibcast(buffer, count, datatype, root, comm, request);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  kiln::support::traffic().underway = false;
  return PMPI_Waitall(count, requests, statuses);
}
