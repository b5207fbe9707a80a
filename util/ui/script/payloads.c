#include "util/ui/script/payloads.h"

#include "util/syscall/text.h"
#include "util/ui/heap-records.h"
#include "util/ui/script/wait-text.h"

enum {
	MOST_KEPT_PAYLOADS = 2048
};

static void append_syscall(const struct sample *sample, struct strbuf *out)
{
	struct syscall call;

	if (!syscall__decode(&call, sample))
		return;
	syscall__append_call(&call, out);
	strbuf__puts(out, " = ");
	syscall__append_result(&call, out);
}

const char *payload_texts__get(struct payload_texts *self, const struct header *header,
			       const struct sample *sample)
{
	if (attr__is_software(&sample->event->attr, PERF_COUNT_SW_BPF_OUTPUT)) {
		self->details.count = 0;
		append_syscall(sample, &self->details);
		wait_text__append(sample, &self->details);
		heap_records__describe_sample(sample, &self->details);
		return strbuf__str(&self->details);
	}
	/* A payload starts with its format's id, so equal bytes give equal text. */
	if (sample->raw_size < sizeof(u16))
		return "";
	if (self->starts.count == MOST_KEPT_PAYLOADS) {
		interner__exit(&self->payloads);
		self->payloads = (struct interner){ 0 };
		self->starts.count = self->texts.count = 0;
	}

	u32 id = interner__add(&self->payloads, sample->raw, sample->raw_size);

	if (id == self->starts.count) {
		self->formats = self->formats ?: formats__new(header);
		vector__push(&self->starts, self->texts.count);
		formats__print(self->formats, sample, &self->texts);
		strbuf__putc(&self->texts, '\0');
	}
	return self->texts.data + self->starts.data[id];
}

void payload_texts__add_fields(struct payload_texts *self, const struct header *header,
			       const struct sample *sample, struct json *json)
{
	struct syscall call;

	if (syscall__decode(&call, sample)) {
		json__begin_object(json, "fields");
		syscall__add_json(&call, json, &self->details);
		json__end_object(json);
	} else if (sample->event->attr.type == PERF_TYPE_TRACEPOINT) {
		self->formats = self->formats ?: formats__new(header);
		formats__add_json(self->formats, sample, "fields", json);
	}
}

void payload_texts__exit(struct payload_texts *self)
{
	formats__delete(self->formats);
	interner__exit(&self->payloads);
	vector__free(&self->starts);
	strbuf__exit(&self->texts);
	strbuf__exit(&self->details);
}
