#include "cmd/netperf/tables.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

#define PRINT(...) ((void)fprintf(out->to, __VA_ARGS__))
#define I PRId64

/* What every table needs. */
struct table_output {
    FILE *to;
    const struct netperf_options *options;
    const struct figures *all;
    const struct end_figures *near;
    const struct end_figures *far;
    const char *tag;
    const char *label; /* of the unit */
    bool cpu;
    bool headers;
    bool receives; /* the client of a stream */
    bool untagged; /* the SCTP and Unix-domain tables end without the space before a tag */
    bool local;    /* the Unix-domain tables are narrower, and name no CPU method */
};

static const char segment_header[] = "Maximum\nSegment\nSize (bytes)\n";

static const char *tag_of(const struct netperf_options *options)
{
    return options->brand && !options->headers && !netperf_test_is_optional(options->test)
               ? options->brand
               : "";
}

static void print_one_figure(const struct table_output *out)
{
    const struct end_figures *end = out->options->measure_cpu[END_CLIENT] ? out->near : out->far;
    const enum netperf_table table = out->options->test->table;
    if (out->local && out->cpu)
        PRINT("%6.*f\n", table == TABLE_DATAGRAMS ? 2 : 3, end->service_demand_us);
    else if (out->untagged && out->cpu)
        PRINT("%6.3f %s\n", end->service_demand_us, end->cpu_method);
    else if (table == TABLE_DATAGRAMS && out->cpu)
        PRINT("%6.2f %s\n", end->service_demand_us, out->near->cpu_method);
    else if (table == TABLE_DATAGRAMS)
        PRINT("%7.2f\n", out->near->send.throughput);
    else if (table == TABLE_CONNECT && out->cpu)
        PRINT("%6.3f\n", end->service_demand_us);
    else if (table == TABLE_CONNECT || out->untagged)
        PRINT("%7.2f\n", out->all->throughput);
    else if (out->cpu)
        PRINT("%6.3f %s %s\n", end->service_demand_us, end->cpu_method, out->tag);
    else
        PRINT("%7.2f %s\n", out->all->throughput, out->tag);
}

static void print_stream_header(const struct table_output *out)
{
    if (!out->cpu) {
        PRINT("Recv   Send    Send                          \n"
              "Socket Socket  Message  Elapsed              \n"
              "Size   Size    Size     Time     Throughput  \n"
              "bytes  bytes   bytes    secs.    %s/sec  \n\n",
              out->label);
        return;
    }
    if (out->local) {
        PRINT("Recv   Send    Send                          Utilization    Service Demand\n"
              "Socket Socket  Message  Elapsed              Send   Recv    Send    Recv\n"
              "Size   Size    Size     Time     Throughput  local  remote  local   remote\n"
              "bytes  bytes   bytes    secs.    %-8.8s/s  %%      %%       us/KB   us/KB\n\n",
              out->label);
        return;
    }
    PRINT("Recv   Send    Send                          Utilization       Service Demand\n"
          "Socket Socket  Message  Elapsed              %s\n"
          "Size   Size    Size     Time     Throughput  local    remote   local   remote\n"
          "bytes  bytes   bytes    secs.    %-8.8s/s  %% %s      %% %s      us/KB   us/KB\n\n",
          out->receives ? "Recv     Send     Recv    Send" : "Send     Recv     Send    Recv",
          out->label, out->near->cpu_method, out->far->cpu_method);
}

static void print_stream(const struct table_output *out)
{
    const bool swapped = out->receives && !out->cpu;
    const struct end_figures *sender = out->receives ? out->far : out->near;
    PRINT(out->local ? "%5" I "  %5" I "  " : "%6" I " %6" I " ",
          (swapped ? out->near : out->far)->receive.buffer_initial_bytes,
          (swapped ? out->far : out->near)->send.buffer_initial_bytes);
    PRINT("%6" I "    %-6.2f   ", sender->send.call_bytes, out->all->elapsed_s);
    if (out->cpu) {
        PRINT(out->local ? "  %7.2f   %-6.2f %-6.2f  " : "  %7.2f   %-6.2f   %-6.2f   ",
              out->all->throughput, out->near->cpu_percent, out->far->cpu_percent);
        PRINT("%-6.3f  %-6.3f%s%s\n", out->near->service_demand_us, out->far->service_demand_us,
              out->untagged ? "" : " ", out->tag);
    } else {
        PRINT("%7.2f   %s\n", out->all->throughput, out->tag);
    }
}

static void print_stream_details(const struct table_output *out)
{
    const struct io_figures *near = out->receives ? &out->near->receive : &out->near->send;
    const struct io_figures *far = out->receives ? &out->far->send : &out->far->receive;
    const char *a = out->receives ? "Recv" : "Send";
    const char *b = out->receives ? "Send" : "Recv";
    PRINT("\nAlignment      Offset         Bytes    Bytes       %ss   Bytes    %ss\n"
          "Local  Remote  Local  Remote  Xfered   Per                 Per\n"
          "%s   %s    %s   %s             %s (avg)          %s (avg)\n",
          a, b, a, b, a, b, a, b);
    PRINT("%5" I "   %5" I "  %5" I "   %5" I " ", near->alignment_bytes, far->alignment_bytes,
          near->offset_bytes, far->offset_bytes);
    if (out->options->test->type != NETPERF_OMNI)
        PRINT("%6.4g", (double)near->bytes);
    else
        PRINT("%6" I, near->bytes);
    PRINT(out->local ? "  %6.2f     %6" I " %6.2f   %6" I "\n"
                     : "  %6.2f    %6" I "   %6.2f %6" I "\n",
          near->bytes_per_call, near->calls, far->bytes_per_call, far->calls);
    if (!out->local)
        PRINT("\n%s%6" I "\n", segment_header, out->all->mss_bytes);
}

static void print_datagram_rate(const struct table_output *out, double rate,
                                const struct end_figures *end)
{
    if (out->cpu)
        PRINT(out->local ? "%7.1f      %-6.2f  %-6.3f\n" : "%7.1f     %-6.2f   %-6.3f\n", rate,
              end->cpu_percent, end->service_demand_us);
    else
        PRINT("%7.2f\n", rate);
}

static void print_datagram_header(const struct table_output *out)
{
    if (out->cpu && out->local)
        PRINT("Socket  Message  Elapsed      Messages                   CPU     Service\n"
              "Size    Size     Time         Okay Errors   Throughput   Util    Demand\n"
              "bytes   bytes    secs            #      #   %s/sec   %%       us/KB\n\n",
              out->label);
    else if (out->cpu)
        PRINT("Socket  Message  Elapsed      Messages                   CPU      Service\n"
              "Size    Size     Time         Okay Errors   Throughput   Util     Demand\n"
              "bytes   bytes    secs            #      #   %s/sec %% %s%s     us/KB\n\n",
              out->label, out->near->cpu_method, out->far->cpu_method);
    else
        PRINT("Socket  Message  Elapsed      Messages                \n"
              "Size    Size     Time         Okay Errors   Throughput\n"
              "bytes   bytes    secs            #      #   %s/sec\n\n",
              out->label);
}

static void print_datagrams(const struct table_output *out)
{
    const struct io_figures *sent = &out->near->send;
    const struct io_figures *received = &out->far->receive;
    PRINT(out->local ? "%5" I "   %5" I " " : "%6" I "  %6" I, sent->buffer_initial_bytes,
          sent->call_bytes);
    PRINT("   %-7.2f   %7" I " %6" I "    ", out->all->elapsed_s, sent->calls,
          out->near->failed_sends);
    print_datagram_rate(out, sent->throughput, out->near);
    PRINT(out->local ? "%5" I " " : "%6" I, received->buffer_initial_bytes);
    PRINT("           %-7.2f   %7" I "           ", out->all->elapsed_s, received->calls);
    print_datagram_rate(out, received->throughput, out->far);
    PRINT("\n");
}

static void print_exchange_header(const struct table_output *out, bool connects)
{
    const bool counts = connects || out->options->unit == 'x';
    const char *per = counts ? "Tr" : "KB";
    PRINT("Local /Remote\n");
    if (out->cpu)
        PRINT("Socket Size   Request Resp.  Elapsed %-8s CPU    CPU    S.dem   S.dem\n"
              "Send   Recv   Size    Size   Time    %-8.8s local  remote local   remote\n"
              "bytes  bytes  bytes   bytes  secs.   per sec  %% %s    %% %s    us/%s   us/%s\n\n",
              counts ? "Trans." : "Tput", counts ? "Rate" : out->label,
              connects || out->local ? " " : out->near->cpu_method,
              connects || out->local ? " " : out->far->cpu_method, per, per);
    else
        PRINT("Socket Size   Request  Resp.   Elapsed  %s\n"
              "Send   Recv   Size     Size    Time     %s\n"
              "bytes  Bytes  bytes    bytes   secs.    %s%csec   \n\n",
              counts ? "Trans." : "", counts ? "Rate         " : "Throughput ",
              counts ? "per" : out->label, counts ? ' ' : '/');
}

static void print_exchanges(const struct table_output *out)
{
    const struct figures *all = out->all;
    const bool connects = out->options->test->table == TABLE_CONNECT;
    const bool wide =
        connects || out->local || transport_is_datagram(out->options->test->transport);
    PRINT("%-6" I " %-6" I " %-6" I "  ", out->near->send.buffer_initial_bytes,
          out->near->receive.buffer_initial_bytes, all->request_bytes);
    if (out->cpu)
        PRINT("%-6" I " %-6.2f  %-6.2f  %s%-6.2f %-6.2f %-6.3f  %-6.3f%s", all->response_bytes,
              all->elapsed_s, all->throughput, wide ? " " : "", out->near->cpu_percent,
              out->far->cpu_percent, out->near->service_demand_us, out->far->service_demand_us,
              connects || out->untagged ? "" : " ");
    else
        PRINT(" %-6" I "  %-6.2f   %7.2f   ", all->response_bytes, all->elapsed_s, all->throughput);
    PRINT("%s\n%-6" I " %-6" I "\n", connects ? "" : out->tag, out->far->send.buffer_initial_bytes,
          out->far->receive.buffer_initial_bytes);
}

/* netperf prints an offset where the remote alignment is due, and 0 for it in TCP_CC. */
static void print_exchange_details(const struct table_output *out)
{
    const struct io_figures *near = &out->near->send;
    const struct io_figures *far = &out->far->receive;
    const struct netperf_test *test = out->options->test;
    if (test->table == TABLE_CONNECT || out->untagged) {
        PRINT("%sAlignment      Offset\nLocal  Remote  Local  Remote\nSend   Recv    Send   Recv\n"
              "%5" I "  %5" I "   %5" I "  %5" I "\n",
              out->untagged ? "" : "\n", near->alignment_bytes,
              test->type == NETPERF_OMNI ? far->alignment_bytes : 0, near->offset_bytes,
              far->offset_bytes);
        return;
    }
    PRINT("Alignment      Offset         RoundTrip  Trans    Throughput\n"
          "Local  Remote  Local  Remote  Latency    Rate     %-8.8s/s\n"
          "Send   Recv    Send   Recv    usec/Tran  per sec  Outbound   Inbound\n"
          "%5" I "  %5" I "   %5" I "  %5" I "   %-6.3f   %-6.3f %-6.3f    %-6.3f\n",
          out->options->unit == 'x' ? unit_label('m') : out->label, near->alignment_bytes,
          far->offset_bytes, near->offset_bytes, far->offset_bytes, out->all->round_trip_us,
          out->all->transactions_per_second, near->throughput, out->near->receive.throughput);
}

static void print_missed_confidence(const struct table_output *out)
{
    PRINT("!!! WARNING\n"
          "!!! Desired confidence was not achieved within the specified iterations.\n"
          "!!! This implies that there was variability in the test environment that\n"
          "!!! must be investigated before going further.\n"
          "!!! Confidence intervals: Throughput      : %4.3f%%\n"
          "!!!                       Local CPU util  : %4.3f%%\n"
          "!!!                       Remote CPU util : %4.3f%%\n\n",
          out->all->width_percent, out->near->cpu_width_percent, out->far->cpu_width_percent);
}

static void print_header(const struct table_output *out, enum netperf_table table)
{
    if (table == TABLE_STREAM)
        print_stream_header(out);
    else if (table == TABLE_DATAGRAMS)
        print_datagram_header(out);
    else
        print_exchange_header(out, table == TABLE_CONNECT);
}

void print_classic(FILE *to, const struct netperf_options *options, const struct figures *figures)
{
    const struct table_output out = {
        .to = to,
        .options = options,
        .all = figures,
        .near = &figures->ends[END_CLIENT],
        .far = &figures->ends[END_SERVER],
        .tag = tag_of(options),
        .label = unit_label(options->unit),
        .cpu = options->measure_cpu[END_CLIENT] || options->measure_cpu[END_SERVER],
        .headers = options->headers > 0,
        .receives = options->spec.direction == DIRECTION_REVERSE,
        .untagged = netperf_test_is_optional(options->test),
        .local = transport_is_local(options->test->transport),
    };
    const enum netperf_table table = options->test->table;
    if (!figures->confident)
        print_missed_confidence(&out);
    if (out.headers && (out.local || options->verbosity == 1 || options->verbosity == 2))
        print_header(&out, table);
    if (options->verbosity == 0)
        print_one_figure(&out);
    else if (options->verbosity <= 2 && table == TABLE_STREAM)
        print_stream(&out);
    else if (options->verbosity <= 2 && table == TABLE_DATAGRAMS)
        print_datagrams(&out);
    else if (options->verbosity <= 2)
        print_exchanges(&out);
    if (options->verbosity < 2 || transport_is_datagram(options->test->transport))
        return;
    if (table == TABLE_STREAM)
        print_stream_details(&out);
    else
        print_exchange_details(&out);
}

void print_segment_size(FILE *to, const struct netperf_options *options, int64_t mss_bytes)
{
    if (options->headers && options->verbosity > 0)
        (void)fprintf(to, "%s\n", segment_header);
    (void)fprintf(to, "%" I " %s\n", mss_bytes, tag_of(options));
}
