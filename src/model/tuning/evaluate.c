#include "model/tuning/evaluate.h"

#include "base/error.h"

#include <gpuerg_private.h>

#include <stdlib.h>

/* A step is a node's evaluation. The limit ends lists within lists, and chains within chains. */
enum { MOST_ITEMS = 4096, MOST_STEPS = 1000000 };

typedef ERGI_ARRAY(ergi_value) value_list;

typedef struct {
    const ergi_expression_node *nodes;
    const ergi_value *parameters;
    ergi_value variable;
    int steps;
} scope;

static const char no_memory[] = "needs more memory than there is";

/* Those that return text return the fault, or NULL. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const char *fault_ = (call);                                                               \
        if (fault_)                                                                                \
            return fault_;                                                                         \
    } while (0)

static const char *evaluate(scope *s, int index, ergi_value *result);
static const char *extend(scope *s, int index, value_list *list);

static const char *append(scope *s, value_list *list, ergi_value value) {
    if (list->count == MOST_ITEMS)
        return "makes a list of over 4096 values";
    s->steps++;
    return ERGI_PUSH(list, value) ? NULL : no_memory;
}

static const char *append_result(scope *s, int index, value_list *list) {
    ergi_value value;
    TRY(evaluate(s, index, &value));
    return append(s, list, value);
}

static const char *extend_by_range(scope *s, const int operands[3], value_list *list) {
    ergi_value bounds[3];
    for (int i = 0; i < 3; i++) {
        TRY(evaluate(s, operands[i], &bounds[i]));
        if (bounds[i].kind != ERGI_VALUE_WHOLE)
            return "has a range of what is no whole number";
    }
    int64_t next = bounds[0].whole, end = bounds[1].whole, step = operands[2] ? bounds[2].whole : 1;
    if (step == 0)
        return "has a range with a step of 0";
    for (bool has_overflowed = false; !has_overflowed && (step > 0 ? next < end : next > end);
         has_overflowed = __builtin_add_overflow(next, step, &next))
        TRY(append(s, list, ergi_whole(next)));
    return NULL;
}

static const char *extend_by_comprehension(scope *s, const int operands[3], value_list *list) {
    value_list from = {0};
    const ergi_value outer = s->variable;
    const char *fault = extend(s, operands[1], &from);
    for (size_t i = 0; i < from.count && !fault; i++) {
        s->variable = from.items[i];
        ergi_value holds = ergi_whole(1);
        fault = operands[2] ? evaluate(s, operands[2], &holds) : NULL;
        if (!fault && ergi_value_is_true(&holds))
            fault = append_result(s, operands[0], list);
    }
    s->variable = outer;
    free(from.items);
    return fault;
}

static const char *extend(scope *s, int index, value_list *list) {
    const int *operands = s->nodes[index].operands;
    switch (s->nodes[index].operation) {
    case ERGI_NODE_LIST:
        for (int item = operands[0]; item; item = s->nodes[item].next_item)
            TRY(append_result(s, item, list));
        return NULL;
    case ERGI_NODE_JOIN:
        TRY(extend(s, operands[0], list));
        return operands[1] ? extend(s, operands[1], list) : NULL;
    case ERGI_NODE_RANGE: return extend_by_range(s, operands, list);
    case ERGI_NODE_COMPREHENSION: return extend_by_comprehension(s, operands, list);
    default: return "has a single value where a list belongs";
    }
}

static const char *look_into(scope *s, const ergi_expression_node *node, value_list *list,
                             ergi_value *result) {
    bool is_search = node->operation == ERGI_NODE_IN;
    ergi_value other;
    TRY(extend(s, node->operands[is_search], list));
    TRY(evaluate(s, node->operands[!is_search], &other));
    if (is_search) {
        *result = ergi_whole(0);
        for (size_t i = 0; i < list->count && !result->whole; i++) {
            *result = list->items[i];
            TRY(ergi_value_combine(ERGI_EQUAL, result, &other));
        }
        return NULL;
    }
    if (other.kind != ERGI_VALUE_WHOLE || (uint64_t)other.whole >= list->count)
        return "takes an item that its list lacks";
    *result = list->items[other.whole];
    for (size_t i = 1; node->operation == ERGI_NODE_REDUCE && i < list->count; i++)
        TRY(ergi_value_combine((ergi_operation)node->value.whole, result, &list->items[i]));
    return NULL;
}

static const char *operate(scope *s, const ergi_expression_node *node, ergi_value *result) {
    TRY(evaluate(s, node->operands[0], result));
    bool holds = ergi_value_is_true(result);
    ergi_value second;
    switch (node->operation) {
    case ERGI_NODE_NOT: *result = ergi_whole(!holds); return NULL;
    case ERGI_NODE_CHOOSE: return evaluate(s, node->operands[holds ? 1 : 2], result);
    case ERGI_NODE_OR: return holds ? NULL : evaluate(s, node->operands[1], result);
    case ERGI_NODE_AND: return holds ? evaluate(s, node->operands[1], result) : NULL;
    default:
        TRY(evaluate(s, node->operands[1], &second));
        return ergi_value_combine((ergi_operation)node->operation, result, &second);
    }
}

static const char *evaluate(scope *s, int index, ergi_value *result) {
    const ergi_expression_node *node = &s->nodes[index];
    if (++s->steps > MOST_STEPS)
        return "takes over a million steps";
    switch (node->operation) {
    case ERGI_NODE_LITERAL: *result = node->value; return NULL;
    case ERGI_NODE_PARAMETER: *result = s->parameters[node->value.whole]; return NULL;
    case ERGI_NODE_VARIABLE: *result = s->variable; return NULL;
    case ERGI_NODE_IN:
    case ERGI_NODE_INDEX:
    case ERGI_NODE_REDUCE: {
        value_list list = {0};
        const char *fault = look_into(s, node, &list, result);
        free(list.items);
        return fault;
    }
    default:
        return node->operation >= ERGI_NODE_LIST ? "has a list where a single value belongs"
                                                 : operate(s, node, result);
    }
}

static erg_status explain(const ergi_expression *expression, const char *fault) {
    return !fault               ? ERG_OK
           : fault == no_memory ? ERGI_OUT_OF_MEMORY()
                                : ERGI_INVALID("\"%.200s\" %s", expression->text, fault);
}

erg_status ergi_evaluate(const ergi_expression *expression, const ergi_value *parameters,
                         ergi_value *results) {
    scope s = {.nodes = expression->nodes.items, .parameters = parameters};
    for (int i = 0; i < expression->count; i++)
        ERGI_TRY(explain(expression, evaluate(&s, expression->roots[i], &results[i])));
    return ERG_OK;
}

static erg_status visit_values(const ergi_expression *expression, value_list *list,
                               erg_tune_visitor visit, void *user) {
    scope s = {.nodes = expression->nodes.items, .parameters = &(ergi_value){0}};
    int root = expression->roots[0];
    ERGI_TRY(explain(expression, s.nodes[root].operation >= ERGI_NODE_LIST
                                     ? extend(&s, root, list)
                                     : append_result(&s, root, list)));
    for (size_t i = 0; i < list->count; i++) {
        char written[ERG_NAME_SIZE];
        ergi_text text = ergi_text_start(written, sizeof written);
        ergi_value_write(&list->items[i], &text);
        if (text.length >= sizeof written)
            return explain(expression, "has a word of over 255 bytes");
        visit(written, list->items[i].kind != ERGI_VALUE_WORD, user);
    }
    return ERG_OK;
}

erg_status erg_tune_evaluate(const char *expression, erg_tune_visitor visit, void *user) {
    ERGI_REQUIRE(visit);
    ergi_expression parsed;
    value_list list = {0};
    erg_status status = ergi_expression_parse(&parsed, expression, 1,
                                              &(erg_tune_problem){.has_python_expressions = true});
    if (status == ERG_OK)
        status = visit_values(&parsed, &list, visit, user);
    free(list.items);
    ergi_expression_free(&parsed);
    return status;
}
