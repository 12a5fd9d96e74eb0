package keymap

import (
	"slices"
	"unicode"
)

const qwerty = "qwertyuiop[]asdfghjkl;'zxcvbnm,."

// otherLayouts has what the keys of qwerty type in layouts with no Latin letters. A space is a key that types ASCII there.
var otherLayouts = [...]string{
	"йцукенгшщзхъфывапролджэячсмитьбю", // Russian
	"           ї і        є         ", // Ukrainian, where it differs
	" ςερτυθιοπ  ασδφγηξκλ  ζχψωβνμ  ", // Greek
	"  קראטוןםפ  שדגכעיחלךף זסבהנמצתץ", // Hebrew
	"ضصثقفغعهخحجدشسيبلاتنمكطئءؤر ىةوز", // Arabic
	"ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ  ㅁㄴㅇㄹㅎㅗㅓㅏㅣ  ㅋㅌㅊㅍㅠㅜㅡ  ", // Korean
}

// Latin returns the key that is in the same place on a US keyboard, or else the key itself.
func (k Key) Latin() Key {
	if k.Code <= unicode.MaxASCII {
		return k
	}
	for _, layout := range otherLayouts {
		at := slices.Index([]rune(layout), unicode.ToLower(k.Code))
		if at >= 0 && unicode.IsUpper(k.Code) {
			return Key{unicode.ToUpper(rune(qwerty[at])), k.Mods}
		}
		if at >= 0 {
			return Key{rune(qwerty[at]), k.Mods}
		}
	}
	return k
}
