// Each kernel reads 16 numbers at IN and writes up to 16 at OUT. A device is the judge.
#define KERNEL(name) kernel void name(global const int *input, global long *output)
#define IN (input + 16 * get_global_id(0))
#define OUT (output + 16 * get_global_id(0))
#define START int a = IN[0], b = IN[1], c = IN[2]; global long *o = OUT
#define UNTIL(test) for (; !(test);)
#define EVER(step) for (;; step)
#define FROM(start) for (start;;)
#define LANE(v, n) (v).s##n
#define SWAPPED(v) v.yx

enum color { RED = -2, GREEN, BLUE = 7 };
typedef struct { char tag; int2 at; short rest[3]; union { int whole; uchar bytes[4]; }; } Item;
typedef struct { Item first; long count; } Box;
constant int SCALE = 3 * 4 + BLUE;
constant uchar SMALL = 250;

KERNEL(promotions) {
  START;
  char s = a; uchar u = b; ushort w = c; bool t = a & 256;
  *o++ = s + u; *o++ = (uint)a > b; *o++ = ~u; *o++ = -(uint)a;
  s /= 3u; *o++ = s; u -= 300; *o++ = u; w *= -3L; *o++ = w; s >>= 9; *o++ = s;
  t += 2; *o++ = t; *o++ = u++; *o++ = --s; *o++ = (ulong)a / 7; *o++ = a % 7;
  *o++ = SCALE + SMALL + RED + 'a' + sizeof(Item) + vec_step(int3); *o++ = 0xffffffff + a;
  enum color e = a & 1 ? GREEN : BLUE; *o = e;
}

KERNEL(shifts) {
  START;
  uchar u = a; uchar4 v = (uchar4)(a, b, c, 1);
  o[0] = (uint)a << b; o[1] = a >> b; o[2] = (ulong)a << b; o[3] = (uint)a >> (long)c;
  o[4] = u << (b & 47); u <<= b & 47; o[5] = u; o[6] = as_int(v << (uchar)b);
  v >>= (uchar4)(c); o[7] = as_uint(v);
}

int sum(const int values[], int n) { int s = 0; while (n--) s ^= *values++; return s; }
void twice(int *p) { *p ^= *p >> 1; }
int through(int n) { twice(&n); return n; }

KERNEL(pointers) {
  START;
  int grid[3][4] = {{a, b}, c, 4, 5, 6, [2] = {7}}, *p = &grid[1][1], (*row)[4] = grid;
  uchar i = b & 3;
  o[0] = grid[(uint)a % 3][i]; o[1] = p[-1]; o[2] = *(p - 2u); o[3] = p - grid[0];
  p += i; o[4] = *p--; o[5] = *p; o[6] = p < grid[2]; o[7] = !p; o[8] = i[row[1]];
  o[9] = sum(grid[0], 4); o[10] = through(a); o[11] = ((uchar *)grid)[i]; o[12] = (*++row)[i];
  o[13] = (int[]){a, b, c, 9}[i]; p = 0; o[14] = p ? 1 : 2;
}

Item made(int n) { Item item = {n, (int2)(n, ~n), {1, 2}}; return item; }
int tag_of(Item item) { item.tag ^= 1; return item.tag; }

KERNEL(structs) {
  START;
  Item x = made(a), y = {.at = (int2)(b), 5, 6}, *p = &y;
  Box box = {x, c}, boxes[2] = {1, (int2)(2, 3)};
  y.whole = c; p->bytes[1] = 7; boxes[1] = box; boxes[1].first.at.y = b;
  o[0] = x.tag; o[1] = p->whole; o[2] = y.rest[1]; o[3] = made(b).at.y; o[4] = tag_of(x);
  o[5] = boxes[1].first.at.y; o[6] = box.first.at.y; o[7] = boxes[0].first.at.y;
  o[8] = (a & 1 ? x : y).rest[0]; x = (Item){0}; o[9] = x.at.x; o[10] = boxes[1].count;
}

KERNEL(vectors) {
  START;
  int4 v = (int4)(a, (int2)(b, c), 4), w = 3, *p = &w;
  int8 wide = (int8)(v, w);
  int3 three = v.zyx;
  v.wx = SWAPPED(v.lo); p->z = a; wide.odd.hi = three.xy; LANE(wide, 2) ^= 1; w.xy ^= b; w++;
  o[0] = as_long(v.xw); o[1] = as_long(wide.s57); o[2] = wide[c & 7]; o[3] = as_long(w.even);
  o[4] = as_long((v > w).hi); o[5] = as_long((!v || w < 0).lo); o[6] = as_long((v ? w : ~w).lo);
  o[7] = three.hi.x; o[8] = (v ^ w)[b & 3]; o[9] = convert_long4(v).w;
  o[10] = as_int(convert_uchar4(v)); o[11] = as_long(select(v, w, v).hi);
  o[12] = as_long(min(v, b).lo); o[13] = ((int2)((bool)a)).y; o[14] = ((int2)(bool)a).y;
  ((global long2 *)o)[7].y = c;
}

KERNEL(built_ins) {
  START;
  o[0] = min(a, b); o[1] = min((uint)a, (uint)b); o[2] = max((char)a, (char)b);
  o[3] = clamp(a, -5, 900); o[4] = mul24(a >> 20, b >> 20); o[5] = mad24(a & 255, b & 255, c >> 2);
  o[6] = abs(a | 1); o[7] = convert_ushort(a); o[8] = select(a, b, c & 2); o[9] = abs((uint)a);
  o[10] = as_int(abs((char4)(a | 1, b | 1, c | 1, -3))); o[11] = convert_long((uchar)a);
}

KERNEL(control) {
  START;
  int n = 0, i = 0;
  o[0] = (a & 1 && n++) || (b & 1 && (n += 4)); o[1] = n; o[2] = (a & 3) ?: (n++, 9); o[3] = n;
  switch (a % 7) {
    int skipped;
    case RED: n += 1;
    case 0: skipped = 2; n += skipped; break;
    default: n += 4;
    case 3 ... 5: for (;;) { n += 8; break; }
  }
  o[4] = n;
  UNTIL(i > (b & 7)) { i++; switch (i) { case 2: continue; } n += i; }
  EVER(i += 3) if (i > 20) break;
  FROM(int j = c & 3) { if (!j--) break; else n *= 2; }
  o[5] = n; o[6] = i;
  do { if (--i & 1) continue; n++; } while (i > 15);
#pragma unroll
  for (int j = 0, k = 5; j < k; j++, k--) n ^= j;
again:
  if (n % 5) { n++; goto again; }
  o[7] = ({ int t = n; if (a < 0) t = -t; t + 1; });
  o[8] = _Generic(a, int: b, default: 1.0f) ^ __builtin_choose_expr(0, a, c);
  if (c & 1) return;
  o[9] = 1;
}
