/* A pthreadpool or cpuinfo that is linked in statically stays hidden too. */
{
  global: lutra_*;
  local: *;
};
