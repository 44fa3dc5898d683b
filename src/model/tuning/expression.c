#include "model/tuning/expression.h"

#include "base/error.h"

#include <stdlib.h>

/* They bound the recursion of the parser and of the evaluation. The messages name them. */
enum { MOST_DEPTH = 64, MOST_HEIGHT = 512, MOST_NODES = 16384, NONE = 0 };

enum { NOT_PRECEDENCE = 3, EQUALITY = 7, ORDER = 8 };

/* By dialect: C's, and then Python's. A symbol comes before those that it starts with. */
static const struct binary {
    const char *symbol;
    int operation[2];
    int precedence[2];
} binaries[] = {{"||", {ERGI_NODE_OR, ERGI_NODE_OR}, {1, 1}},
                {"or", {ERGI_NODE_OR, ERGI_NODE_OR}, {1, 1}},
                {"&&", {ERGI_NODE_AND, ERGI_NODE_AND}, {2, 2}},
                {"and", {ERGI_NODE_AND, ERGI_NODE_AND}, {2, 2}},
                {"|", {ERGI_BIT_OR, ERGI_BIT_OR}, {4, 9}},
                {"^", {ERGI_BIT_XOR, ERGI_BIT_XOR}, {5, 10}},
                {"&", {ERGI_BIT_AND, ERGI_BIT_AND}, {6, 11}},
                {"==", {ERGI_EQUAL, ERGI_EQUAL}, {EQUALITY, ORDER}},
                {"!=", {ERGI_UNEQUAL, ERGI_UNEQUAL}, {EQUALITY, ORDER}},
                {"<<", {ERGI_SHIFT_LEFT, ERGI_SHIFT_LEFT}, {12, 12}},
                {">>", {ERGI_SHIFT_RIGHT, ERGI_SHIFT_RIGHT}, {12, 12}},
                {"<=", {ERGI_AT_MOST, ERGI_AT_MOST}, {ORDER, ORDER}},
                {">=", {ERGI_AT_LEAST, ERGI_AT_LEAST}, {ORDER, ORDER}},
                {"<", {ERGI_LESS, ERGI_LESS}, {ORDER, ORDER}},
                {">", {ERGI_MORE, ERGI_MORE}, {ORDER, ORDER}},
                {"in", {ERGI_NODE_IN, ERGI_NODE_IN}, {ORDER, ORDER}},
                {"not", {ERGI_NODE_IN, ERGI_NODE_IN}, {ORDER, ORDER}},
                {"+", {ERGI_ADD, ERGI_ADD}, {13, 13}},
                {"-", {ERGI_SUBTRACT, ERGI_SUBTRACT}, {13, 13}},
                {"*", {ERGI_MULTIPLY, ERGI_MULTIPLY}, {14, 14}},
                {"//", {ERGI_FLOOR_DIVIDE, ERGI_FLOOR_DIVIDE}, {14, 14}},
                {"/", {ERGI_DIVIDE, ERGI_TRUE_DIVIDE}, {14, 14}},
                {"%", {ERGI_REMAINDER, ERGI_FLOOR_REMAINDER}, {14, 14}}};

static const struct function {
    const char *name;
    int operation;
    int least, most; /* arguments */
} functions[] = {{"min", ERGI_MIN, 1, MOST_NODES},
                 {"max", ERGI_MAX, 1, MOST_NODES},
                 {"ceil_div", ERGI_CEIL_DIVIDE, 2, 2},
                 {"pow", ERGI_POWER, 2, 2},
                 {"abs", ERGI_ABS, 1, 1},
                 {"int", ERGI_TRUNCATE, 1, 1},
                 {"ceil", ERGI_CEIL, 1, 1},
                 {"math.ceil", ERGI_CEIL, 1, 1},
                 {"floor", ERGI_FLOOR, 1, 1},
                 {"math.floor", ERGI_FLOOR, 1, 1},
                 {"range", ERGI_NODE_RANGE, 1, 3},
                 {"list", ERGI_NODE_JOIN, 1, 1}};

typedef struct {
    ergi_expression *expression;
    const erg_tune_problem *problem;
    const char *next;
    int depth;
    int open_brackets;
    const char *variable; /* a name that only a `for` further on can explain */
    erg_status status;
} parser;

static int parse_choice(parser *p);
static int parse_binary(parser *p, int least_precedence);
static int parse_unary(parser *p);

size_t ergi_identifier_length(const char *text) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return ergi_is_digit(text[0]) ? 0 : strspn(text, letters);
}

static int refuse(parser *p, const char *problem) {
    if (p->status == ERG_OK)
        p->status = ERGI_INVALID("in \"%.200s\", %s at %s%.20s%s", p->expression->text, problem,
                                 *p->next ? "\"" : "the end", p->next, *p->next ? "\"" : "");
    return NONE;
}

/* A name has to be there whole. */
static bool sees(parser *p, const char *symbol) {
    p->next += strspn(p->next, " \t\r\n");
    return p->status == ERG_OK && ergi_starts_with(p->next, symbol) &&
           ergi_identifier_length(p->next) == ergi_identifier_length(symbol);
}

static bool take(parser *p, const char *symbol) {
    bool is_there = sees(p, symbol);
    p->next += is_there ? strlen(symbol) : 0;
    return is_there;
}

static void expect(parser *p, const char *symbol) {
    char problem[32];
    snprintf(problem, sizeof problem, "expected '%s'", symbol);
    if (!take(p, symbol))
        refuse(p, problem);
}

static ergi_expression_node *at(const parser *p, int index) {
    return &p->expression->nodes.items[index];
}

static bool is_list(const parser *p, int index) {
    return at(p, index)->operation >= ERGI_NODE_LIST;
}

static int add(parser *p, ergi_expression_node node) {
    for (int i = 0; i < 3; i++)
        if (at(p, node.operands[i])->height >= node.height)
            node.height = at(p, node.operands[i])->height + 1;
    if (node.height > MOST_HEIGHT)
        return refuse(p, "the expression has over 512 operators in a row");
    if (p->expression->nodes.count > MOST_NODES)
        return refuse(p, "the expression has over 16384 terms and operators");
    if (p->status == ERG_OK && !ERGI_PUSH(&p->expression->nodes, node))
        p->status = ERGI_OUT_OF_MEMORY();
    return p->status == ERG_OK ? (int)p->expression->nodes.count - 1 : NONE;
}

static int apply(parser *p, int operation, int first, int second, int third) {
    return add(p,
               (ergi_expression_node){.operation = operation, .operands = {first, second, third}});
}

static int leaf(parser *p, int operation, ergi_value value) {
    return add(p, (ergi_expression_node){.operation = operation, .value = value});
}

static int whole(parser *p, int64_t value) {
    return leaf(p, ERGI_NODE_LITERAL, ergi_whole(value));
}

static int word(parser *p, const char *text, size_t length) {
    return leaf(p, ERGI_NODE_LITERAL,
                (ergi_value){.kind = ERGI_VALUE_WORD, .length = (int)length, .text = text});
}

static int deeper(parser *p, int (*parse)(parser *)) {
    if (p->status != ERG_OK || p->depth == MOST_DEPTH)
        return refuse(p, "the expression is nested over 64 deep");
    p->depth++;
    int node = parse(p);
    p->depth--;
    return node;
}

/* The items after `first`, up to and with the closing symbol. */
static int parse_list(parser *p, int first, const char *closing, int *count) {
    ergi_expression_node list = {.operation = ERGI_NODE_LIST, .operands = {first}};
    *count = first != NONE;
    for (int last = first; take(p, ",") && !sees(p, closing); ++*count) {
        int item = parse_choice(p);
        at(p, last)->next_item = item;
        list.height = at(p, item)->height >= list.height ? at(p, item)->height + 1 : list.height;
        last = item;
    }
    expect(p, closing);
    return add(p, list);
}

static int parse_call(parser *p, const struct function *function) {
    expect(p, "(");
    int count, first = parse_choice(p), list = parse_list(p, first, ")", &count);
    if (count < function->least || count > function->most)
        return refuse(p, count < function->least ? "expected a second argument"
                                                 : "there are too many arguments");
    int second = at(p, first)->next_item, third = at(p, second)->next_item;
    if (function->operation == ERGI_MIN || function->operation == ERGI_MAX)
        return add(p, (ergi_expression_node){.operation = ERGI_NODE_REDUCE,
                                             .operands = {is_list(p, first) ? first : list},
                                             .value = ergi_whole(function->operation)});
    if (function->operation == ERGI_NODE_RANGE && count == 1)
        return apply(p, ERGI_NODE_RANGE, NONE, first, NONE);
    return apply(p, function->operation, first, second, third);
}

static bool is_same_name(const char *a, const char *b) {
    size_t length = ergi_identifier_length(a);
    return length == ergi_identifier_length(b) && memcmp(a, b, length) == 0;
}

/* -1 for none. */
static int64_t parameter_here(parser *p) {
    for (size_t i = 0; i < p->problem->parameter_count; i++)
        if (sees(p, p->problem->parameters[i].name))
            return (int64_t)i;
    return -1;
}

/* A parameter's word needs no quotes, which a shell would take off. */
static bool sees_word(const parser *p, size_t length) {
    const char *const *const *words = p->problem->parameter_words;
    for (size_t i = 0; words && i < p->problem->parameter_count; i++)
        for (size_t j = 0; words[i] && j < p->problem->parameters[i].value_count; j++)
            if (strlen(words[i][j]) == length && is_same_name(words[i][j], p->next))
                return true;
    return false;
}

static int parse_name(parser *p) {
    int64_t parameter = parameter_here(p);
    const char *name = p->next;
    size_t length = ergi_identifier_length(name);
    if (length == 0)
        return refuse(p, "expected a number, a name or '('");
    bool is_word = sees_word(p, length);
    if (parameter >= 0 || (is_word && name[length] != '(')) {
        p->next += length;
        return parameter >= 0 ? leaf(p, ERGI_NODE_PARAMETER, ergi_whole(parameter))
                              : word(p, name, length);
    }
    for (size_t i = 0; i < ERGI_COUNT_OF(functions); i++)
        if (take(p, functions[i].name))
            return parse_call(p, &functions[i]);
    if (take(p, "True") || take(p, "False"))
        return whole(p, *name == 'T');
    if (!p->open_brackets || (p->variable && !is_same_name(p->variable, name)))
        return refuse(p, "no parameter has the name");
    p->variable = name;
    p->next += length;
    return apply(p, ERGI_NODE_VARIABLE, NONE, NONE, NONE);
}

static int parse_disjunction(parser *p) {
    return parse_binary(p, 1);
}

/* What follows "[ITEM for". */
static int parse_comprehension(parser *p, int item) {
    sees(p, "");
    const char *name = p->next;
    if (!ergi_identifier_length(name) || parameter_here(p) >= 0 ||
        (p->variable && !is_same_name(p->variable, name)))
        return refuse(p, "expected the variable that the items use");
    p->next += ergi_identifier_length(name);
    expect(p, "in");
    p->variable = NULL;
    int list = deeper(p, parse_disjunction);
    if (p->variable)
        return refuse(p, "the list after 'in' uses an unknown name");
    p->variable = name;
    int condition = take(p, "if") ? deeper(p, parse_disjunction) : NONE;
    p->variable = NULL;
    expect(p, "]");
    return apply(p, ERGI_NODE_COMPREHENSION, item, list, condition);
}

static int parse_brackets(parser *p) {
    p->open_brackets++;
    int count, first = sees(p, "]") ? NONE : parse_choice(p);
    int list = take(p, "for") ? parse_comprehension(p, first) : parse_list(p, first, "]", &count);
    if (--p->open_brackets > 0 || !p->variable)
        return list;
    p->next = p->variable;
    return refuse(p, "no parameter has the name");
}

static int parse_quoted(parser *p) {
    const char *start = p->next + 1, *end = strchr(start, *p->next);
    if (!end || memchr(start, '\\', (size_t)(end - start)))
        return refuse(p, "a word needs its closing quote, and no backslash");
    p->next = end + 1;
    return word(p, start, (size_t)(end - start));
}

static int parse_atom(parser *p) {
    if (take(p, "["))
        return parse_brackets(p);
    if (take(p, "(")) {
        int count, inner = parse_choice(p);
        return take(p, ")") ? inner : parse_list(p, inner, ")", &count);
    }
    if (*p->next == '\'' || *p->next == '"')
        return parse_quoted(p);
    ergi_value number = ergi_value_read_number(p->next);
    if (number.length == 0)
        return parse_name(p);
    if (p->next[0] == '0' && ergi_is_digit(p->next[1]))
        return refuse(p, "a number starts with 0");
    if (number.kind == ERGI_VALUE_WORD)
        return refuse(p, "a number is too large");
    p->next += number.length;
    return leaf(p, ERGI_NODE_LITERAL, number);
}

static int parse_unary(parser *p) {
    if (take(p, "!"))
        return apply(p, ERGI_NODE_NOT, deeper(p, parse_unary), NONE, NONE);
    if (take(p, "-"))
        return apply(p, ERGI_SUBTRACT, NONE, deeper(p, parse_unary), NONE);
    if (take(p, "~")) {
        int operand = deeper(p, parse_unary);
        return apply(p, ERGI_BIT_XOR, operand, whole(p, -1), NONE);
    }
    int node = parse_atom(p);
    if (take(p, "[")) {
        node = apply(p, ERGI_NODE_INDEX, node, parse_choice(p), NONE);
        expect(p, "]");
    }
    return take(p, "**") ? apply(p, ERGI_POWER, node, deeper(p, parse_unary), NONE) : node;
}

static const struct binary *next_binary(parser *p) {
    for (size_t i = 0; i < ERGI_COUNT_OF(binaries); i++)
        if (sees(p, binaries[i].symbol))
            return &binaries[i];
    return NULL;
}

static int join(parser *p, const struct binary *op, int left, int right) {
    int operation = op->operation[p->problem->has_python_expressions];
    int node = apply(p, operation == ERGI_ADD && is_list(p, left) ? ERGI_NODE_JOIN : operation,
                     left, right, NONE);
    if (strcmp(op->symbol, "not") == 0)
        return apply(p, ERGI_NODE_NOT, node, NONE, NONE);
    /* C's give 0 or 1. */
    if (strcmp(op->symbol, "||") == 0 || strcmp(op->symbol, "&&") == 0)
        return apply(p, ERGI_UNEQUAL, node, NONE, NONE);
    return node;
}

static int parse_negated(parser *p) {
    return parse_binary(p, NOT_PRECEDENCE);
}

static int parse_binary(parser *p, int least_precedence) {
    bool is_python = p->problem->has_python_expressions;
    int left = least_precedence <= NOT_PRECEDENCE && parameter_here(p) < 0 && take(p, "not")
                   ? apply(p, ERGI_NODE_NOT, deeper(p, parse_negated), NONE, NONE)
                   : parse_unary(p);
    int previous = 0, middle = NONE;
    for (const struct binary *op;
         (op = next_binary(p)) && op->precedence[is_python] >= least_precedence;) {
        int precedence = op->precedence[is_python];
        take(p, op->symbol);
        if (strcmp(op->symbol, "not") == 0)
            expect(p, "in");
        int right = parse_binary(p, precedence + 1);
        /* "32 <= N <= 1024" compares N with both. C would find it always true. */
        bool is_chain = precedence == previous && (precedence == EQUALITY || precedence == ORDER);
        left = is_chain ? apply(p, ERGI_NODE_AND, left, join(p, op, middle, right), NONE)
                        : join(p, op, left, right);
        previous = precedence;
        middle = right;
    }
    return left;
}

static int parse_condition(parser *p) {
    int first = parse_disjunction(p);
    if (take(p, "if")) {
        int condition = parse_disjunction(p);
        expect(p, "else");
        return apply(p, ERGI_NODE_CHOOSE, condition, first, parse_choice(p));
    }
    if (!take(p, "?"))
        return first;
    int if_true = parse_choice(p);
    expect(p, ":");
    return apply(p, ERGI_NODE_CHOOSE, first, if_true, parse_choice(p));
}

static int parse_choice(parser *p) {
    return deeper(p, parse_condition);
}

erg_status ergi_expression_parse(ergi_expression *expression, const char *text, int most,
                                 const erg_tune_problem *problem) {
    *expression = (ergi_expression){.text = text};
    ERGI_REQUIRE(text);
    /* An operand that is left out counts as 0. */
    if (!ERGI_PUSH(&expression->nodes, (ergi_expression_node){.operation = ERGI_NODE_LITERAL}))
        return ERGI_OUT_OF_MEMORY();
    parser p = {.expression = expression, .problem = problem, .next = text};
    do
        expression->roots[expression->count++] = parse_choice(&p);
    while (expression->count < most && take(&p, ","));
    if (sees(&p, ","))
        refuse(&p, "there are too many commas");
    if (*p.next)
        refuse(&p, "expected an operator");
    return p.status;
}

void ergi_expression_free(ergi_expression *expression) {
    free(expression->nodes.items);
    *expression = (ergi_expression){0};
}
