#include "cmd/netperf/tables.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

#define PRINT(...) ((void)fprintf(page->to, __VA_ARGS__))
#define I PRId64

/* What every table needs. */
struct page {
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
};

static const char segment_header[] = "Maximum\nSegment\nSize (bytes)\n";

static const char *tag_of(const struct netperf_options *options)
{
    return options->brand && !options->headers ? options->brand : "";
}

static void print_one_figure(const struct page *page)
{
    const struct end_figures *end = page->options->measure_cpu[END_CLIENT] ? page->near : page->far;
    const enum netperf_table table = page->options->test->table;
    if (table == TABLE_DATAGRAMS && page->cpu)
        PRINT("%6.2f %s\n", end->service_demand_us, page->near->cpu_method);
    else if (table == TABLE_DATAGRAMS)
        PRINT("%7.2f\n", page->near->send.throughput);
    else if (table == TABLE_CONNECT && page->cpu)
        PRINT("%6.3f\n", end->service_demand_us);
    else if (table == TABLE_CONNECT)
        PRINT("%7.2f\n", page->all->throughput);
    else if (page->cpu)
        PRINT("%6.3f %s %s\n", end->service_demand_us, end->cpu_method, page->tag);
    else
        PRINT("%7.2f %s\n", page->all->throughput, page->tag);
}

static void print_stream_header(const struct page *page)
{
    if (!page->cpu) {
        PRINT("Recv   Send    Send                          \n"
              "Socket Socket  Message  Elapsed              \n"
              "Size   Size    Size     Time     Throughput  \n"
              "bytes  bytes   bytes    secs.    %s/sec  \n\n",
              page->label);
        return;
    }
    PRINT("Recv   Send    Send                          Utilization       Service Demand\n"
          "Socket Socket  Message  Elapsed              %s\n"
          "Size   Size    Size     Time     Throughput  local    remote   local   remote\n"
          "bytes  bytes   bytes    secs.    %-8.8s/s  %% %s      %% %s      us/KB   us/KB\n\n",
          page->receives ? "Recv     Send     Recv    Send" : "Send     Recv     Send    Recv",
          page->label, page->near->cpu_method, page->far->cpu_method);
}

static void print_stream(const struct page *page)
{
    const bool swapped = page->receives && !page->cpu;
    const struct end_figures *sender = page->receives ? page->far : page->near;
    if (page->headers)
        print_stream_header(page);
    PRINT("%6" I " %6" I " %6" I "    %-6.2f   ",
          (swapped ? page->near : page->far)->receive.buffer_initial_bytes,
          (swapped ? page->far : page->near)->send.buffer_initial_bytes, sender->send.call_bytes,
          page->all->elapsed_s);
    if (page->cpu)
        PRINT("  %7.2f   %-6.2f   %-6.2f   %-6.3f  %-6.3f %s\n", page->all->throughput,
              page->near->cpu_percent, page->far->cpu_percent, page->near->service_demand_us,
              page->far->service_demand_us, page->tag);
    else
        PRINT("%7.2f   %s\n", page->all->throughput, page->tag);
}

static void print_stream_details(const struct page *page)
{
    const struct way_figures *near = page->receives ? &page->near->receive : &page->near->send;
    const struct way_figures *far = page->receives ? &page->far->send : &page->far->receive;
    const char *a = page->receives ? "Recv" : "Send";
    const char *b = page->receives ? "Send" : "Recv";
    PRINT("\nAlignment      Offset         Bytes    Bytes       %ss   Bytes    %ss\n"
          "Local  Remote  Local  Remote  Xfered   Per                 Per\n"
          "%s   %s    %s   %s             %s (avg)          %s (avg)\n",
          a, b, a, b, a, b, a, b);
    PRINT("%5" I "   %5" I "  %5" I "   %5" I " ", near->alignment_bytes, far->alignment_bytes,
          near->offset_bytes, far->offset_bytes);
    if (page->options->spec.engine == ENGINE_SENDFILE)
        PRINT("%6.4g", (double)near->bytes);
    else
        PRINT("%6" I, near->bytes);
    PRINT("  %6.2f    %6" I "   %6.2f %6" I "\n\n%s%6" I "\n", near->bytes_per_call, near->calls,
          far->bytes_per_call, far->calls, segment_header, page->all->mss_bytes);
}

static void print_datagram_rate(const struct page *page, double rate, const struct end_figures *end)
{
    if (page->cpu)
        PRINT("%7.1f     %-6.2f   %-6.3f\n", rate, end->cpu_percent, end->service_demand_us);
    else
        PRINT("%7.2f\n", rate);
}

static void print_datagrams(const struct page *page)
{
    const struct way_figures *sent = &page->near->send;
    const struct way_figures *received = &page->far->receive;
    if (page->headers && page->cpu)
        PRINT("Socket  Message  Elapsed      Messages                   CPU      Service\n"
              "Size    Size     Time         Okay Errors   Throughput   Util     Demand\n"
              "bytes   bytes    secs            #      #   %s/sec %% %s%s     us/KB\n\n",
              page->label, page->near->cpu_method, page->far->cpu_method);
    else if (page->headers)
        PRINT("Socket  Message  Elapsed      Messages                \n"
              "Size    Size     Time         Okay Errors   Throughput\n"
              "bytes   bytes    secs            #      #   %s/sec\n\n",
              page->label);
    PRINT("%6" I "  %6" I "   %-7.2f   %7" I " %6" I "    ", sent->buffer_initial_bytes,
          sent->call_bytes, page->all->elapsed_s, sent->calls, page->near->failed_sends);
    print_datagram_rate(page, sent->throughput, page->near);
    PRINT("%6" I "           %-7.2f   %7" I "           ", received->buffer_initial_bytes,
          page->all->elapsed_s, received->calls);
    print_datagram_rate(page, received->throughput, page->far);
    PRINT("\n");
}

static void print_exchange_header(const struct page *page, bool connects)
{
    const bool counts = connects || page->options->unit == 'x';
    const char *per = counts ? "Tr" : "KB";
    PRINT("Local /Remote\n");
    if (page->cpu)
        PRINT("Socket Size   Request Resp.  Elapsed %-8s CPU    CPU    S.dem   S.dem\n"
              "Send   Recv   Size    Size   Time    %-8.8s local  remote local   remote\n"
              "bytes  bytes  bytes   bytes  secs.   per sec  %% %s    %% %s    us/%s   us/%s\n\n",
              counts ? "Trans." : "Tput", counts ? "Rate" : page->label,
              connects ? " " : page->near->cpu_method, connects ? " " : page->far->cpu_method, per,
              per);
    else
        PRINT("Socket Size   Request  Resp.   Elapsed  %s\n"
              "Send   Recv   Size     Size    Time     %s\n"
              "bytes  Bytes  bytes    bytes   secs.    %s%csec   \n\n",
              counts ? "Trans." : "", counts ? "Rate         " : "Throughput ",
              counts ? "per" : page->label, counts ? ' ' : '/');
}

static void print_exchanges(const struct page *page)
{
    const struct figures *all = page->all;
    const bool connects = page->options->test->table == TABLE_CONNECT;
    const bool wide = connects || transport_is_datagram(page->options->test->transport);
    if (page->headers)
        print_exchange_header(page, connects);
    PRINT("%-6" I " %-6" I " %-6" I "  ", page->near->send.buffer_initial_bytes,
          page->near->receive.buffer_initial_bytes, all->request_bytes);
    if (page->cpu)
        PRINT("%-6" I " %-6.2f  %-6.2f  %s%-6.2f %-6.2f %-6.3f  %-6.3f%s", all->response_bytes,
              all->elapsed_s, all->throughput, wide ? " " : "", page->near->cpu_percent,
              page->far->cpu_percent, page->near->service_demand_us, page->far->service_demand_us,
              connects ? "" : " ");
    else
        PRINT(" %-6" I "  %-6.2f   %7.2f   ", all->response_bytes, all->elapsed_s, all->throughput);
    PRINT("%s\n%-6" I " %-6" I "\n", connects ? "" : page->tag,
          page->far->send.buffer_initial_bytes, page->far->receive.buffer_initial_bytes);
}

/* Stock prints an offset where the remote alignment is due, and 0 for it in TCP_CC. */
static void print_exchange_details(const struct page *page)
{
    const struct way_figures *near = &page->near->send;
    const struct way_figures *far = &page->far->receive;
    const struct netperf_test *test = page->options->test;
    if (test->table == TABLE_CONNECT) {
        PRINT("\nAlignment      Offset\nLocal  Remote  Local  Remote\nSend   Recv    Send   Recv\n"
              "%5" I "  %5" I "   %5" I "  %5" I "\n",
              near->alignment_bytes, test->type == NETPERF_OMNI ? far->alignment_bytes : 0,
              near->offset_bytes, far->offset_bytes);
        return;
    }
    PRINT("Alignment      Offset         RoundTrip  Trans    Throughput\n"
          "Local  Remote  Local  Remote  Latency    Rate     %-8.8s/s\n"
          "Send   Recv    Send   Recv    usec/Tran  per sec  Outbound   Inbound\n"
          "%5" I "  %5" I "   %5" I "  %5" I "   %-6.3f   %-6.3f %-6.3f    %-6.3f\n",
          page->options->unit == 'x' ? unit_label('m') : page->label, near->alignment_bytes,
          far->offset_bytes, near->offset_bytes, far->offset_bytes, page->all->round_trip_us,
          page->all->transactions_per_second, near->throughput, page->near->receive.throughput);
}

static void print_missed_confidence(const struct page *page)
{
    PRINT("!!! WARNING\n"
          "!!! Desired confidence was not achieved within the specified iterations.\n"
          "!!! This implies that there was variability in the test environment that\n"
          "!!! must be investigated before going further.\n"
          "!!! Confidence intervals: Throughput      : %4.3f%%\n"
          "!!!                       Local CPU util  : %4.3f%%\n"
          "!!!                       Remote CPU util : %4.3f%%\n\n",
          page->all->width_percent, page->near->cpu_width_percent, page->far->cpu_width_percent);
}

void print_classic(FILE *to, const struct netperf_options *options, const struct figures *figures)
{
    const struct page page = {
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
    };
    const enum netperf_table table = options->test->table;
    if (!figures->confident)
        print_missed_confidence(&page);
    if (options->verbosity == 0)
        print_one_figure(&page);
    else if (options->verbosity <= 2 && table == TABLE_STREAM)
        print_stream(&page);
    else if (options->verbosity <= 2 && table == TABLE_DATAGRAMS)
        print_datagrams(&page);
    else if (options->verbosity <= 2)
        print_exchanges(&page);
    if (options->verbosity < 2 || transport_is_datagram(options->test->transport))
        return;
    if (table == TABLE_STREAM)
        print_stream_details(&page);
    else
        print_exchange_details(&page);
}

void print_segment_size(FILE *to, const struct netperf_options *options, int64_t mss_bytes)
{
    if (options->headers && options->verbosity > 0)
        (void)fprintf(to, "%s\n", segment_header);
    (void)fprintf(to, "%" I " %s\n", mss_bytes, tag_of(options));
}
