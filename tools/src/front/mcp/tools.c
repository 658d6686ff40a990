#include "front/mcp/tools.h"

#ifndef AGENTDB_OMIT_MAIN

#include "front/mcp/output.h"
#include "tool/answer.h"
#include "tool/arguments.h"

enum { MCP_COMPACT_MAX_BYTES = 32768 };

static bool mcp_is_structured(const McpRequest *request) {
    return request->client.revision->has_structured_results && !request->message->server->options.is_compact;
}

/* ---- The list */

/* Only forms that every client's model takes: each array has items, of one plain type, since Gemini fails on any
 * choice there. The tools accept more, such as a number among params, or MongoDB's JSON as a value. */
static const char *mcp_argument_type(ArgumentType type) {
    switch (type) {
    case ARGUMENT_INTEGER: return "\"type\":\"integer\"";
    case ARGUMENT_BOOLEAN: return "\"type\":\"boolean\"";
    case ARGUMENT_PARAMS: return "\"type\":\"array\",\"items\":{\"type\":\"string\"}";
    default: return "\"type\":\"string\"";
    }
}

static bool mcp_is_as_in_query(const Tool *tool, const Argument *argument) {
    const Argument *own = tool == query_tool() ? NULL : argument_named(query_tool(), str_of(argument->name));
    return own && strcmp(own->help, argument->help) == 0;
}

/* Every client pays for these bytes in every conversation. So what several tools take is described once, and a bound
 * that nobody meets by chance is left to the refusal. */
static void mcp_add_argument(Buffer *out, const Tool *tool, const Argument *argument) {
    enum { MOST_TOLD = 1000000 };
    json_add_key(out, argument->name);
    buffer_printf(out, "{%s", mcp_argument_type(argument->type));
    if (mcp_is_as_in_query(tool, argument)) {
        buffer_add(out, STR(",\"description\":\"See db_query.\"}"));
        return;
    }
    if (argument->type == ARGUMENT_INTEGER && argument->max <= MOST_TOLD) {
        json_add_integer_member(out, "minimum", argument->min);
        json_add_integer_member(out, "maximum", argument->max);
    }
    if (argument->type == ARGUMENT_CHOICE) {
        buffer_add(out, STR(",\"enum\":["));
        for (const char *const *choice = argument->choices(); *choice; choice++) {
            json_add_comma(out);
            json_add_string(out, str_of(*choice));
        }
        buffer_add_char(out, ']');
    }
    json_add_string_member(out, "description", argument->help);
    buffer_add_char(out, '}');
}

static void mcp_add_input_schema(Buffer *out, const Tool *tool, const Context *context) {
    Buffer required = { .arena = out->arena };
    buffer_add(out, STR("{\"type\":\"object\",\"properties\":{"));
    for (const Argument *argument = tool->arguments; argument->name; argument++) {
        if (context->refuses_uris && strcmp(argument->name, "uri") == 0)
            continue;
        mcp_add_argument(out, tool, argument);
        if (argument->is_required) {
            json_add_comma(&required);
            json_add_string(&required, str_of(argument->name));
        }
    }
    buffer_add_char(out, '}');
    if (required.len)
        buffer_printf(out, ",\"required\":[%s]", buffer_text(&required).ptr);
    buffer_add_char(out, '}');
}

static void mcp_add_annotations(Buffer *out, const Tool *tool, const Context *context) {
    bool can_write = tool->can_write && context->writes != WRITES_DENY;
    buffer_add_char(out, '{');
    json_add_boolean_member(out, "readOnlyHint", !can_write);
    if (can_write)
        json_add_boolean_member(out, "destructiveHint", true);
    json_add_boolean_member(out, "openWorldHint", tool->connects && !context->refuses_uris);
    buffer_add_char(out, '}');
}

void mcp_add_tools(Buffer *out, const McpRequest *request) {
    const Context *context = request->message->server->options.context;
    json_open_array(out, "tools");
    const Tool *tool;
    for (size_t i = 0; (tool = tool_at(i)); i++) {
        json_add_comma(out);
        buffer_add_char(out, '{');
        json_add_string_member(out, "name", tool->name);
        json_add_string_member(out, "title", tool->title);
        json_add_string_member(out, "description", tool->description);
        json_add_key(out, "inputSchema");
        mcp_add_input_schema(out, tool, context);
        if (mcp_is_structured(request)) {
            json_add_key(out, "outputSchema");
            answer_add_schema(out, tool);
        }
        json_add_key(out, "annotations");
        mcp_add_annotations(out, tool, context);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

/* ---- Calls and results */

Job mcp_job(const McpRequest *request) {
    const McpOptions *options = &request->message->server->options;
    return (Job){
        .context = request->context,
        .tool = request->tool,
        .arguments = request->arguments,
        .caller = { .asker = request->client.name,
                    .wants_rows = mcp_is_structured(request),
                    .wants_text = true,
                    .default_max_bytes = options->is_compact ? MCP_COMPACT_MAX_BYTES : 0 },
    };
}

McpResult mcp_result_of(Job *job) {
    Buffer notices = { .arena = &job->call.arena }, answer = { .arena = &job->call.arena };
    McpResult result = { .is_error = !call_ok(&job->call) };
    answer_add_notices(&notices, job);
    if (job->caller.wants_rows)
        result.rows = answer_add_json_up_to_rows(&answer, job);
    if (notices.failed || answer.failed)
        return (McpResult){ .is_error = true,
                            .notices = STR("error (internal): out of memory\n"),
                            .text = str_of(call_memory_hint(&job->call)) };
    result.notices = buffer_text(&notices);
    result.answer = buffer_text(&answer);
    if (!result.is_error) /* no lines at all would look like a fault */
        result.text = job->answer.text.len || notices.len ? job->answer.text : STR("no rows");
    return result;
}

/* Notices come first, where a client that cuts long output keeps them. */
void mcp_reply_result(const McpRequest *request, const McpResult *result) {
    bool is_structured = mcp_is_structured(request) && result->answer.len;
    const McpPiece pieces[] = {
        { .bytes = result->is_error ? STR("\"isError\":true,\"content\":") : STR("\"content\":") },
        { .bytes = STR("[{\"type\":\"text\",\"text\":\"") },
        { .bytes = result->notices, .is_text = true },
        { .bytes = result->notices.len && result->text.len ? STR("\\n") : STR("") },
        { .bytes = result->text, .is_text = true },
        { .bytes = STR("\"}]") },
        { .bytes = STR(",\"structuredContent\":") },
        { .bytes = result->answer },
        { .bytes = result->rows },
        { .bytes = STR("}") },
    };
    enum { STRUCTURED_PIECES = 4 };
    mcp_reply_in_pieces(request, "complete", pieces, COUNT_OF(pieces) - (is_structured ? 0 : STRUCTURED_PIECES));
}

void mcp_reply_failure(const McpRequest *request, Error error, const char *approval) {
    Job job = mcp_job(request);
    call_fail_with(&job.call, error);
    job_run(&job);
    job.answer.approval = approval;
    McpResult result = mcp_result_of(&job);
    mcp_reply_result(request, &result);
    job_end(&job);
}

#endif
