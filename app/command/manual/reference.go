package manual

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"ggboss/app/command"
)

// Parameter is an argument or a flag, as the reference page and the man page describe it.
type Parameter struct {
	Names []string
	// Meaning has literal words in backquotes.
	Meaning string
}

// OwnFlags are a command's flags, without --help and the hidden ones.
func OwnFlags(model *kong.Application) []*kong.Flag {
	return slices.DeleteFunc(slices.Clone(model.Flags), func(f *kong.Flag) bool { return f.Name == "help" || f.Hidden })
}

// Explain is a value's help, with its choices and default unless that already has them.
func Explain(value *kong.Value) string {
	text := strings.TrimPrefix(value.Help, "One of "+value.Enum+".")
	if choices := slices.DeleteFunc(value.EnumSlice(), func(choice string) bool { return choice == "" }); len(choices) > 0 {
		text += " One of `" + strings.Join(choices, "`, `") + "`."
	}
	if value.Default != "" && !strings.Contains(text, "default") {
		text += " The default is `" + value.Default + "`."
	}
	return strings.TrimSpace(text)
}

// Parameters lists a command's arguments, then its flags.
func Parameters(model *kong.Application) (all []Parameter) {
	for _, argument := range model.Positional {
		all = append(all, Parameter{[]string{argument.Summary()}, Explain(argument)})
	}
	for _, f := range OwnFlags(model) {
		if f.PlaceHolder == "" { // kong would show the type or the default
			f.PlaceHolder = strings.ToUpper(f.Name)
		}
		names := []string{f.String()}
		for _, alias := range f.Aliases {
			names = append(names, "--"+alias)
		}
		all = append(all, Parameter{names, Explain(f.Value) + command.When(f.Required, " Required.")})
	}
	return all
}

// Synopsis is a command's name with its arguments.
func Synopsis(name string, model *kong.Application) string {
	for _, argument := range model.Positional {
		name += " " + argument.Summary()
	}
	return name + command.When(len(OwnFlags(model)) > 0, " [flags]")
}
